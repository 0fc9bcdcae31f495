# R's C50 on one CSV file, for c50.py. Arguments: the file, the columns' classes, trials, rules.
# Each value of `fold` but -1 is held out in turn. Prints accuracy, mean size and seconds fitting.
library(C50)
arguments <- commandArgs(TRUE)
rows <- read.csv(arguments[1], colClasses = strsplit(arguments[2], ",")[[1]], na.strings = "")
# C50 cannot score with a column that has fewer than two values.
varies <- sapply(rows, function(column) length(unique(na.omit(column))) > 1)
features <- setdiff(names(rows)[varies], c("class", "fold"))
right <- sizes <- c()
seconds <- 0
for (fold in setdiff(unique(rows$fold), -1)) {
  train <- rows[rows$fold != fold, ]
  test <- rows[rows$fold == fold, ]
  seconds <- seconds + system.time(
    model <- C5.0(train[features], train$class,
                  trials = as.integer(arguments[3]), rules = as.logical(arguments[4]))
  )[["elapsed"]]
  right <- c(right, predict(model, test[features]) == test$class)
  sizes <- c(sizes, if (arguments[3] == "1") model$size else NaN)
}
cat(mean(right), mean(sizes), seconds)
