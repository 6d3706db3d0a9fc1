# Rscript benchmarks/audit.R TARGET: R's nbinom, or extraDistr's bnbinom, on exactstat's cases.

target <- commandArgs(trailingOnly = TRUE)[1]
family <- sub("_.*", "", target)
name <- sub(".*_", "", target)
in_logs <- startsWith(name, "log")
name <- sub("^log", "", name)
lower <- name %in% c("cdf", "ppf")

x <- read.csv(file("stdin"))

value <- if (family == "bnb" && name == "pmf") {
  extraDistr::dbnbinom(x$k, x$r, x$alpha, x$beta, log = in_logs)
} else if (family == "bnb") {
  mapply(extraDistr::pbnbinom, x$k, x$r, x$alpha, x$beta, lower.tail = lower, log.p = in_logs)
} else if (name == "pmf") {
  dnbinom(x$k, x$r, x$p, log = in_logs)
} else if (name %in% c("cdf", "sf")) {
  pnbinom(x$k, x$r, x$p, lower.tail = lower, log.p = in_logs)
} else {
  qnbinom(x$q, x$r, x$p, lower.tail = lower)
}

write.csv(data.frame(id = x$id, value = sprintf("%a", value)), stdout(), row.names = FALSE)
