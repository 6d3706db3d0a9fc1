# Reads the columns time, event, group (0 or 1) and entry. Prints what test_report.py compares.
library(survival)
data <- read.csv(file("stdin"))
arguments <- as.numeric(commandArgs(TRUE))
horizon <- arguments[1]
show <- function(name, x) cat(name, sprintf("%.17g", x), "\n")
data$y <- if (any(data$entry > 0)) with(data, Surv(entry, time, event)) else with(data, Surv(time, event))
curves <- survfit(y ~ group, data)
at <- summary(curves, times = horizon)
show("survival", at$surv)
show("greenwood", at$std.err)
show("at_risk", at$n.risk)
table <- summary(curves, rmean = horizon)$table
show("median", table[, "median"])
show("mean", table[, "rmean"])
show("mean_se", table[, "se(rmean)"])
cox <- coxph(y ~ group, data, control = coxph.control(eps = 1e-11))
show("ratio", summary(cox)$conf.int[c(1, 3, 4)])
# survdiff takes no delayed entry. With no ties, Cox's score test is the log-rank test.
if (any(data$entry > 0)) {
  show("pvalue", pchisq(cox$score, 1, lower.tail = FALSE))
} else {
  show("pvalue", pchisq(survdiff(y ~ group, data)$chisq, 1, lower.tail = FALSE))
}
