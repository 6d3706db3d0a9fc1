# Rscript mixsqp.R SECONDS < jobs
# A job is one line: r, the log-likelihood to reach, the distinct values, and then their counts.
# For each job and each spacing it prints the size of the smallest grid that reaches it, the best
# time on that grid, and the log-likelihood. The size is 0 if no grid up to 400 points does.
suppressMessages(library(mixsqp))
seconds <- as.numeric(commandArgs(TRUE)[1])
sizes <- unique(round(4 * 1.12^(0:41)))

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
    result <- c(0, 0, 0)
    # An even grid cannot follow a longer tail, and the search for one would take minutes.
    if ((sum(counts) <= 1e4 && max(y) <= 1000) || !identical(spacing, spacings[[1]])) for (size in sizes) {
      reached <- loglik(fit(r, y, counts, spacing(size), 0))
      if (reached >= job[2]) {
        best <- Inf
        for (svd in c(0, 1e-6)) {
          stop_at <- Sys.time() + seconds / 2
          repeat {
            start <- Sys.time()
            f <- fit(r, y, counts, spacing(size), svd)
            took <- as.numeric(Sys.time() - start, units = "secs")
            if (loglik(f) >= job[2]) best <- min(best, took)
            if (Sys.time() > stop_at) break
          }
        }
        result <- c(size, best, reached)
        break
      }
    }
    cat(sprintf("%.17g", result), "\n")
  }
}
