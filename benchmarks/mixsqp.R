# Rscript mixsqp.R SECONDS < jobs
# A job is one line: r, the log-likelihood to reach, the distinct values, and then their counts.
# For each job and each spacing it prints the size of the smallest grid that reaches it, the best
# time on that grid, and the log-likelihood. The search ends short at a grid that takes 0.25 s.
suppressMessages(library(mixsqp))
seconds <- as.numeric(commandArgs(TRUE)[1])
sizes <- unique(round(4 * 1.12^(0:50)))

fit <- function(r, y, counts, grid, svd) {
  L <- exp(cbind(r, y - r) %*% rbind(log(grid), pmax(log1p(-grid), -1e30)))
  control <- list(verbose = FALSE, tol.svd = svd)
  x <- suppressWarnings(mixsqp(L, counts / sum(counts), control = control))$x
  list(L = L, x = x)
}

for (line in readLines("stdin")) {
  job <- scan(text = line, quiet = TRUE)
  r <- job[1]
  data <- matrix(job[-(1:2)], ncol = 2)
  y <- data[, 1]
  counts <- data[, 2]
  loglik <- function(f) sum(counts * (log(f$L %*% f$x / sum(f$x)) + lchoose(y - 1, r - 1)))
  least <- r / max(y)
  spacings <- list(
    function(size) seq(least, 1, length.out = size),
    function(size) exp(seq(log(least), 0, length.out = size))
  )
  for (spacing in spacings) {
    timed <- function(size, svd) {
      start <- Sys.time()
      f <- fit(r, y, counts, spacing(size), svd)
      c(as.numeric(Sys.time() - start, units = "secs"), loglik(f))
    }
    for (size in sizes) {
      best <- timed(size, 0)
      if (best[2] >= job[2] || (size > 10 && best[1] > 0.25)) break
    }
    for (svd in c(0, 1e-6)) {
      stop_at <- Sys.time() + seconds / 2
      while (best[2] >= job[2] && Sys.time() < stop_at) {
        again <- timed(size, svd)
        if (again[2] >= job[2] && again[1] < best[1]) best <- again
      }
    }
    cat(sprintf("%.17g", c(size, best)), "\n")
  }
}
