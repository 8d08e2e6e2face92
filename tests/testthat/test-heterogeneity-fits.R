# The reading tools on real fits of both methods.

for (method in c("structured", "paper")) {
  test_that(paste("an HMBART script runs, and its parts agree, with the method", method), {
    data <- heterogeneous_simulated[1:400, ]
    data$age[2] <- NA
    data$older <- data$age > 50
    covariates <- c("age", "sex", "support")
    fit <- suppressWarnings(suppressMessages(hmbart(
      data, covariates, "therapy", "coping", "wellbeing",
      n_burn_in = 200, n_after_burn_in = 100, method = method, cores = 1
    )))
    withr::local_pdf(NULL)
    expect_s3_class(shapplot(fit), "ggplot")
    expect_s3_class(dependentplot(fit, "age"), "ggplot")
    expect_s3_class(treeplot(fit), "ggplot")
    expect_output(print(summary(fit)), "from person to person")
    cited <- attr(methods_paragraph(fit), "references")
    expect_match(cited, if (method == "paper") "^Liu" else "^Linero", all = FALSE)
    predicted <- moderationpredict(fit, "age", data.frame(age = 30), "support", data[1:2, ])
    expect_true(all(is.finite(unlist(predicted))))

    shap <- shap_values(fit, "NDE")
    expect_equal(unname(shap$baseline + rowSums(shap$values)), fit$h_effects$NDE)

    leaves <- subgroup_effects(fit, "NIE", "sex", cp = 0, population = FALSE)$subgroups
    groups <- mediation_effects(fit, by = "sex", population = FALSE)
    groups <- groups[groups$effect == "NIE", ]
    expect_equal(sort(leaves$lower), sort(groups$lower[1:2]), tolerance = 1e-6)
    slope <- project_effects(fit, "NIE", "sex")$estimate[[2]]
    expect_equal(slope, diff(groups$estimate[1:2]), tolerance = 1e-6)

    fit$data <- data
    expect_message(nodes <- treeplot(fit, "older", draw = FALSE), "not in `X`")
    expect_match(nodes$rule[[2]], "older = ")
    expect_refused(shapplot(fit, "agee"), "Did you mean `age`")
  })
}
