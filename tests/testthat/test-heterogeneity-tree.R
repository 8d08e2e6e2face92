test_that("the tree finds the true subgroups, with the posterior of their averages", {
  fit <- known_example()
  found <- subgroup_effects(fit, "NDE")
  expect_identical(found$subgroups$rule, paste(
    rep(c("age < 40", "age >= 40"), each = 2), "&", c("site = east, south", "site = north")
  ))
  group <- found$membership$NDE[-3]
  draws <- t(rowsum(t(known_draws(fit, "NDE")), group) / c(table(group)))
  expect_equal(found$subgroups$n, as.vector(table(group)))
  expect_equal(found$subgroups$estimate, unname(colMeans(draws)))
  expect_equal(found$subgroups$lower, unname(apply(draws, 2, quantile, 0.025)))
  differences <- draws[, found$differences$subgroup] - draws[, found$differences$reference]
  expect_equal(found$differences$upper, unname(apply(differences, 2, quantile, 0.975)))
  expect_true(is.na(found$membership$NDE[3]))
  expect_output(print(found), "D > A, B, C")
})

test_that("each printed rule picks exactly its subgroup", {
  fit <- known_example()
  found <- subgroup_effects(fit, "NIE", cp = 0.003)
  rules <- gsub("(\\S+) <= (\\w+) <", "\\1 <= \\2 & \\2 <", found$subgroups$rule)
  for (leaf in seq_along(rules)) {
    expect_identical(
      eval(str2lang(rules[[leaf]]), fit$sample$data), found$membership$NIE[-3] == LETTERS[leaf]
    )
  }
})

test_that("a tree too large to read is pruned, with a message", {
  expect_message(found <- subgroup_effects(known_example(), "NIE", cp = 0), "pruned")
  expect_lte(nrow(found$subgroups), 26)
})

test_that("the tree plots take HMBART's arguments and return their data", {
  fit <- known_example()
  nodes <- treeplot(fit, c("age", "sex"), 0.05, TRUE, FALSE, 1, draw = FALSE)
  expect_equal(nodes$estimate[nodes$node == 1], unname(colMeans(fit$h_effects[-3, ])[c(1, 4, 7)]))
  expect_false(any(grepl("site|support", nodes$rule)))
  people <- subgroupplot(fit, draw = FALSE)
  expect_equal(people$estimate[people$effect == "NIE"], fit$h_effects$NIE[-3])
  withr::local_pdf(NULL)
  expect_s3_class(treeplot(fit, TE = TRUE), "ggplot")
  expect_length(subgroupplot(fit, plot_each = TRUE), 2)
  expect_error(treeplot(fit, cp = -1), "cp", class = "throughline_error")
})

test_that("a date is shown as one", {
  data <- data.frame(day = as.Date("2020-01-01") + 0:199)
  fit <- known_fit(data, ~ I(day >= 18300), ~day, list(NDE = 0:1, NIE = 0:1))
  rules <- subgroup_effects(fit, "NDE")$subgroups$rule
  expect_equal(rules, c("day < 2020-02-08", "day >= 2020-02-08"))
  trend <- dependentplot(fit, "day", draw = FALSE)$trend
  expect_equal(format(range(trend$value)), format(range(data$day)))
  expect_refused(dependentplot(fit, day), "in quotes")
})
