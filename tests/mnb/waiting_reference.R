# Reference values for tests/mnb/test_inference.py, from survival, MASS and stats alone.
# Rscript waiting_reference.R JOB reads a CSV from standard input, and prints one number a line.
suppressMessages({library(survival); library(MASS)})
d <- read.csv(file("stdin"))

# For r = 1 and Beta mixing, the hazard at trial y is alpha/(alpha + beta + y - 1). So the fit
# is a binomial GLM of the life table, with the inverse link.
beta_glm <- function(d) {
  table <- summary(survfit(Surv(y, event) ~ 1, d), times = seq_len(max(d$y)))
  rows <- data.frame(ended = table$n.event, stay = table$n.risk - table$n.event, t = table$time - 1)
  glm(cbind(ended, stay) ~ t, binomial(make.link("inverse")), rows, start = c(4, 1),
      control = glm.control(1e-14, 200))
}

jobs <- list(
  logrank = function() {
    test <- survdiff(Surv(y, event) ~ group, d)
    c(test$chisq, test$exp)
  },
  negative_binomial = function() {
    fit <- glm.nb(y ~ 1, d, control = glm.control(1e-13, 200))
    c(fit$theta, fit$SE.theta, exp(coef(fit)), logLik(fit))
  },
  beta = function() {
    fit <- beta_glm(d)
    b <- coef(fit)
    c(1 / b[2], (b[1] - 1) / b[2], sum(residuals(fit, "pearson")^2), fit$df.residual)
  },
  life_table = function() {
    table <- summary(survfit(Surv(y, event) ~ 1, d), times = c(3, 10, 25))
    c(table$surv, table$std.err)
  },
  profile = function() {
    # P(Y > 1) is 1 - 1/intercept, and MASS profiles the intercept.
    1 - 1 / suppressMessages(confint(beta_glm(d), 1))
  }
)
cat(sprintf("%.15g", suppressWarnings(jobs[[commandArgs(TRUE)]]())), sep = "\n")
