# Rscript examples/export_remission.R > examples/remission.csv
writeLines(c(
  "# Weeks in remission from leukaemia, on 6-mercaptopurine (6-MP) or a placebo.",
  "# The trial is that of Freireich and colleagues (1963). Gehan (1965) analysed these times.",
  "# Exported by export_remission.R from `gehan` in the R package MASS (GPL-2 | GPL-3)."
))
trial <- MASS::gehan
arm <- ifelse(trial$treat == "control", "placebo", "6-MP")
rows <- data.frame(arm = arm, weeks = trial$time, relapsed = trial$cens)
write.csv(rows, stdout(), row.names = FALSE, quote = FALSE)
