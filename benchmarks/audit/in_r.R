# R's function for each target that base, stats or extraDistr has. serving.py gives the protocol.

options(warn = -1)

# Each family: its name in R, and R's arguments from the target's.
families <- list(
  beta = list("beta", list), gamma = list("gamma", list), chi2 = list("chisq", list),
  norm = list("norm", list), t = list("t", list), f = list("f", list),
  binom = list("binom", list), poisson = list("pois", list), nb = list("nbinom", list),
  nb2 = list("nbinom", function(x, mu, phi) list(x, size = phi, mu = mu)),
  hypergeom = list("hyper", function(x, total, marked, drawn) list(x, marked, total - marked, drawn))
)
version <- format(getRversion())
if (suppressMessages(require(extraDistr, quietly = TRUE))) {
  families <- c(families, list(betabinom = list("bbinom", list), bnb = list("bnbinom", list)))
  version <- paste0(version, ", extraDistr ", packageVersion("extraDistr"))
}

# Each method: the letter of R's function, and its options.
methods <- list(
  density = list("d"), logdensity = list("d", log = TRUE),
  cdf = list("p"), logcdf = list("p", log.p = TRUE),
  sf = list("p", lower.tail = FALSE), logsf = list("p", lower.tail = FALSE, log.p = TRUE),
  ppf = list("q"), isf = list("q", lower.tail = FALSE)
)

functions <- list(
  gammaln = lgamma, digamma = digamma, betaln = lbeta,
  betainc = function(a, b, x) pbeta(x, a, b),
  betaincc = function(a, b, x) pbeta(x, a, b, lower.tail = FALSE),
  betaincinv = function(a, b, q) qbeta(q, a, b),
  betainccinv = function(a, b, q) qbeta(q, a, b, lower.tail = FALSE),
  gammainc = function(a, x) pgamma(x, a),
  gammaincc = function(a, x) pgamma(x, a, lower.tail = FALSE),
  gammaincinv = function(a, q) qgamma(q, a),
  gammainccinv = function(a, q) qgamma(q, a, lower.tail = FALSE),
  log_ndtr = function(x) pnorm(x, log.p = TRUE)
)
for (family in names(families)) for (method in names(methods)) local({
  name <- paste0(methods[[method]][[1]], families[[family]][[1]])
  arranged <- families[[family]][[2]]
  flags <- methods[[method]][-1]
  density <- if (family %in% c("beta", "gamma", "chi2", "norm", "t", "f")) "pdf" else "pmf"
  target <- paste0(family, "_", sub("density", density, method))
  if (exists(name)) functions[[target]] <<- function(...) do.call(name, c(arranged(...), flags))
})

# R reads a subnormal in hexadecimal as 0, so the power of 2 is applied apart.
number <- function(word) {
  parts <- strsplit(word, "p")[[1]]
  as.numeric(paste0(parts[1], "p0")) * 2^as.numeric(parts[2])
}

cat(version, "\n", paste(names(functions), collapse = " "), "\n", sep = "")
requests <- file("stdin", "r")
while (length(line <- readLines(requests, 1))) {
  words <- strsplit(line, " ")[[1]]
  reply <- tryCatch(
    sprintf("%a", do.call(functions[[words[1]]], lapply(words[-1], number))),
    error = function(e) paste("Error:", gsub("\n", " ", conditionMessage(e)))
  )
  cat(reply, "\n", sep = "")
  flush(stdout())
}
