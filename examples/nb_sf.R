# Answer exactstat's cases with R's own negative binomial tail:
#
#   exactstat verify nb_sf --command "Rscript examples/nb_sf.R"
#
# To check a function of yours, change the line that computes `value`.

cases <- read.csv(file("stdin"))

value <- pnbinom(cases$k, size = cases$r, prob = cases$p, lower.tail = FALSE)

# "%a" writes every bit of a double. write.csv alone would keep 15 digits.
write.csv(data.frame(id = cases$id, value = sprintf("%a", value)), stdout(), row.names = FALSE)
