# Rscript waiting.R SECONDS reads the columns k and group, and prints for each job its CPU
# seconds and its answer: the r of a negative binomial, and the log-rank statistic.
suppressMessages({library(survival); library(MASS)})
d <- read.csv(file("stdin"))
budget <- as.numeric(commandArgs(TRUE))

timed <- function(job) {
  runs <- 0
  start <- proc.time()[[1]]
  repeat {
    answer <- job()
    runs <- runs + 1
    if ((spent <- proc.time()[[1]] - start) >= budget) break
  }
  cat(sprintf("%.15g %.15g\n", max(spent, 1e-3) / runs, answer))
}

# Counted values are glm.nb's quickest input.
timed(function() {
  n <- tabulate(d$k + 1)
  glm.nb(k ~ 1, data.frame(k = which(n > 0) - 1), weights = n[n > 0])$theta
})
timed(function() survdiff(Surv(k) ~ group, d)$chisq)
