# Rscript examples/export_remission.R > examples/remission.csv
#
# Weeks in remission from acute leukaemia of 42 children, 21 given 6-mercaptopurine (6-MP) and 21
# a placebo. `relapsed` is 0 for a child who was still in remission when last seen.
#
# The trial is that of Freireich and colleagues (1963), and Gehan (1965) analysed it. The times
# are the data set `gehan` of the R package MASS, by Venables and Ripley (GPL-2 | GPL-3).
trial <- MASS::gehan
arm <- ifelse(trial$treat == "control", "placebo", "6-MP")
rows <- data.frame(pair = trial$pair, arm = arm, weeks = trial$time, relapsed = trial$cens)
write.csv(rows, stdout(), row.names = FALSE, quote = FALSE)
