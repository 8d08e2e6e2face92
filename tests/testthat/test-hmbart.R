# What the front door and the fit's methods promise under either method.

for (method in eval(formals(hmbart)$method)) {
  data <- forest_data()
  short <- function(...) short_hmbart(..., method = method)
  fit <- short(data, chains = 2)
  about <- function(text) paste0(method, ": ", text)

  test_that(about("the fit has HMBART's fields, and its effects add up"), {
    expect_s3_class(fit, c(paste0("throughline_hmbart_", method), "throughline_hmbart"))
    names <- c("TE", "TE.l", "TE.u", "NDE", "NDE.l", "NDE.u", "NIE", "NIE.l", "NIE.u")
    expect_named(fit$h_effects, names)
    expect_named(fit$p_effects, names)
    expect_identical(fit$data[names(data)], data)
    expect_identical(fit$X_name, c("age", "site"))
    expect_equal(fit$p_effects$NIE, mean(fit$h_effects$NIE))
    expect_equal(fit$p_effects$NDE.u, unname(quantile(fit$h_effects$NDE, 0.975)))
    effects <- predict(fit)
    expect_equal(effects$TE, effects$NDE + effects$NIE, tolerance = 1e-6)
    expect_equal(effects$TE, effects$TDE + effects$PIE, tolerance = 1e-6)
    expect_output(print(summary(fit)), paste(method, "method"))
    expect_match(paste(describe_methods(fit), collapse = " "), "trees")
    expect_named(prior_summary(fit), c("model", "parameter", "prior"))
  })

  test_that(about("the data gain HMBART's columns, in the rows and units that were given"), {
    given <- transform(data, m = 100 * m + 500, y = replace(y, 3, NA))
    fit <- suppressMessages(short(given))
    expect_named(fit$data, c(names(data), "ps", "m0", "m1"))
    expect_identical(which(is.na(fit$data$m0)), 3L)
    expect_equal(fit$data$ps[-3], fit$propensity)
    for (arm in 0:1) {
      truth <- with(data, 500 + 100 * (age / 50 + (1 + 0.5 * (site == "b")) * arm))
      # The mediator's errors have an SD of 70.
      expect_lt(sqrt(mean((fit$data[[paste0("m", arm)]] - truth)[-3]^2)), 35)
    }
    own <- short(transform(data, ps = age), covariates = c("ps", "site"))
    expect_identical(own$data$ps, data$age)
  })

  test_that(about("a seed fixes the draws on any cores, and leaves R's generator alone"), {
    withr::local_seed(3)
    before <- .Random.seed
    again <- short(data, chains = 2, cores = 1)
    posterior_predict(fit, ndraws = 2, seed = 1)
    expect_identical(.Random.seed, before)
    expect_identical(again[c("means", "h_effects")], fit[c("means", "h_effects")])
    expect_false(identical(short(data, chains = 2, seed = 1)$means, fit$means))
  })

  test_that(about("a saved fit predicts each person alike, whoever else is there"), {
    saved <- unserialize(serialize(fit, NULL))
    new <- data[c(150, 3, 9), c("site", "age")]
    new$age[2] <- NA
    expect_message(predicted <- predict(saved, new), "Dropped 1")
    expect_equal(predicted[-2, ], predict(fit)[c(150, 9), ], ignore_attr = TRUE, tolerance = 1e-6)
    expect_true(all(is.na(predicted[2, ])))
    narrow <- predict(saved, new[1, ], prob = 0.5)
    expect_lt(narrow$NDE.u - narrow$NDE.l, predicted$NDE.u[1] - predicted$NDE.l[1])
    expect_refused(predict(saved, data.frame(age = 30, site = "z")), "has not seen")
  })

  test_that(about("group means, weighted sums and the bootstrap agree"), {
    groups <- split(seq_len(200), data$site)
    means <- lapply(group_means(fit, stored_worlds(1), groups), `[[`, "draws")
    weights <- vapply(groups, function(rows) tabulate(rows, 200) / length(rows), numeric(200))
    indirect <- vapply(means, function(own) own[, "11"] - own[, "10"], fit$means[, 1])
    expect_equal(effect_sums(fit, weights, "NIE")$NIE, indirect, tolerance = 1e-6)
    expect_equal(Reduce(`+`, Map(`*`, means, lengths(groups))) / 200, fit$means, tolerance = 1e-6)

    # A flat Dirichlet weights two people uniformly, which has the variance 1 / 12.
    two <- c(which.min(data$age), which.max(data$age))
    ends <- lapply(group_means(fit, "11", as.list(two)), `[[`, "draws")
    mixed <- group_means(fit, "11", list(two), population = TRUE)[[1]]
    added <- (mixed$population - mixed$draws)^2
    expected <- mean((ends[[2]] - ends[[1]])^2) / 12
    expect_lt(abs(mean(added) - expected), 4.5 * expected * sqrt(2 / length(added)))
  })

  test_that(about("effects follow the units, and a reversed contrast swaps the worlds"), {
    scaled <- short(transform(data, y = y * 2^20, m = m / 2^20, age = age * 2^10), chains = 2)
    expect_equal(scaled$h_effects, fit$h_effects * 2^20, tolerance = 1e-6)
    reversed <- short(data, chains = 2, contrast = c(1, 0))
    expect_equal(reversed$means[, 4:1], fit$means, ignore_attr = TRUE, tolerance = 0.05)
  })

  test_that(about("dropped rows keep their place, and odd covariates do no harm"), {
    gappy <- transform(data, same = 1, one = "only", ps = age)
    gappy$m[c(2, 5)] <- NA
    odd <- suppressMessages(short(gappy, covariates = c("age", "same", "one", "ps")))
    expect_identical(which(is.na(odd$h_effects$TE)), c(2L, 5L))
    expect_identical(nobs(odd), 198L)
    alone <- short(data, covariates = NULL)
    expect_length(unique(signif(alone$h_effects$NIE, 6)), 1)
    expect_equal(predict(alone, data[1, ])$TE, alone$h_effects$TE[1], tolerance = 1e-6)
  })

  test_that(about("likelihoods and simulations follow the fitted means"), {
    means <- posterior_epred(fit, response = "m")
    expect_gt(cor(colMeans(means), data$m), 0.6)
    expect_equal(posterior_epred(fit, data[7:8, ], "m"), means[, 7:8], ignore_attr = TRUE)
    expect_equal(posterior_epred(fit, response = "m", ndraws = 2), means[c(1, 120), ])
    draws <- posterior::as_draws_df(fit)
    df <- draws[["m:df"]] %||% Inf
    # People may differ in their error scale, and `m:sigma` is its root mean square.
    scales <- error_scales(fit, "mediator", fit$sample$data, seq_len(nrow(means)))
    sigma <- matrix(fit$scales$mediator$sd * scales, nrow(means), ncol(means))
    expect_equal(sqrt(rowMeans(sigma^2)), draws$`m:sigma`, tolerance = 1e-6)
    expected <- dt((data$m[4] - means[, 4]) / sigma[, 4], df, log = TRUE) - log(sigma[, 4])
    expect_equal(log_lik(fit, response = "m")[, 4], expected)
    simulated <- (posterior_predict(fit, response = "m", seed = 1) - means) / sigma
    expect_gt(ks.test(pt(simulated, df), "punif")$p.value, 1e-4)
    expect_s3_class(suppressWarnings(loo(fit)), "loo")
  })

  test_that(about("cross-validation picks each model's best candidate, unless it is fixed"), {
    tuned <- short(
      data,
      CV = TRUE, k_cvs = c(2, 900), nu_q_cvs = list(c(3, 0.9)), argM = list(k = 3), chains = 1
    )
    expect_identical(tuned$cross_validation$k, c(2, 900))
    expect_lt(tuned$cross_validation$outcome[1], tuned$cross_validation$outcome[2])
    expect_identical(c(tuned$tuning$outcome$k, tuned$tuning$mediator$k), c(2, 3))
    expect_output(print(tuned), "Cross-validation chose")
  })

  test_that(about("poor overlap is reported"), {
    expect_false("overlap" %in% names(fit$doubts))
    expect_warning(short(transform(data, t = age > 45)), class = "throughline_overlap")
  })

  test_that(about("a damaged model gets an error"), {
    for (damage in list(
      function(part) if (is.raw(part)) rev(part) else part,
      function(part) part[-1]
    )) {
      broken <- fit
      broken$model[-1] <- rapply(fit$model[-1], damage, how = "replace")
      expect_error(predict(broken, data[1, ]), class = "throughline_error")
    }
  })
}

test_that("the arguments are HMBART's, in its order", {
  expect_identical(names(formals(hmbart))[1:20], c(
    "data", "X", "t", "m", "y", "CV", "num_trees", "num_tree_cvs", "k_cvs", "nu_q_cvs",
    "emb_shrink", "cluster_size", "n_burn_in", "n_after_burn_in", "n_process_samples", "seed",
    "fix", "argT", "argM", "argY"
  ))
  for (method in c("structured", "paper")) {
    shown <- function(name) eval(formals(hmbart)[[name]])
    fit <- suppressWarnings(hmbart(forest_data(40), "age", "t", "m", "y", method = method))
    expect_equal(
      c(unlist(fit$sampler[c("chains", "warmup", "draws")]), fit$tuning$outcome$num_trees),
      vapply(c("chains", "n_burn_in", "n_after_burn_in", "num_trees"), shown, 0),
      ignore_attr = TRUE
    )
  }
  expect_message(short_hmbart(fix = TRUE), "not needed", class = "throughline_message")
})

test_that("bartMachine's options get a message, unless they ask for another model", {
  expect_message(
    fit <- short_hmbart(argY = list(k = 3, mem_cache_for_speed = FALSE, verbose = FALSE)),
    "`mem_cache_for_speed` and `verbose` do nothing", class = "throughline_message_unused"
  )
  expect_identical(fit$h_effects, short_hmbart(argY = list(k = 3))$h_effects)
  expect_refused(short_hmbart(argY = list(interaction_constraints = list(1:2))), "cannot set")
})

test_that("candidate numbers of trees replace `num_trees`", {
  expect_message(short_hmbart(k_cvs = 3), "`k_cvs` is not needed.*without `CV = TRUE`")
  tuned <- short_hmbart(CV = TRUE, num_trees = 7, num_tree_cvs = c(1, 20), k_cvs = 2, draws = 10)
  expect_identical(tuned$tuning$outcome$num_trees, 20)
  expect_identical(nrow(tuned$cross_validation), 6L)
})

test_that("the structured method recovers the effects of a dose and of one level among three", {
  data <- withr::with_seed(1, within(data.frame(age = runif(600)), {
    t <- 50 + 10 * (age + rnorm(600))
    m <- 0.05 * t + age + rnorm(600)
    y <- 0.02 * t + 0.6 * m + age + rnorm(600)
  }))
  distance <- function(data, truth, contrast = NULL) {
    fit <- short_hmbart(data, contrast = contrast, covariates = "age", method = "structured")
    effects <- mediation_effects(fit)
    max(abs(effects$estimate - c(0.05, 0.02, 0.03) * truth) / effects$sd)
  }
  expect_lt(distance(data, sd(data$t)), 3.5)
  expect_lt(distance(data, -15, c(60, 45)), 3.5)
  levels <- withr::with_seed(2, within(data, {
    t <- sample(c(0, 40, 20), 600, TRUE)
    m <- 0.05 * t + age + rnorm(600)
    y <- 0.02 * t + 0.6 * m + age + rnorm(600)
    t <- factor(t, c(0, 40, 20), c("none", "much", "some"))
  }))
  expect_lt(distance(levels, -20, c("much", "some")), 3.5)
})

test_that("bad requests are refused with their cause", {
  data <- forest_data()
  expect_refused(hmbart(data, "age", "t", "m"), "`y` must be given")
  expect_refused(hmbart(data, "age", "t", c("m", "site"), "y"), "one column name")
  expect_refused(hmbart(data, "age", "t", "m", "y", n_after_burn_in = 1e9), "of memory")
  expect_refused(short_hmbart(data, ntree = 5), "Unknown argument")
  expect_refused(short_hmbart(data, argY = list(kk = 1)), "cannot set `kk`")
  expect_refused(short_hmbart(data, argM = list(q = 1)), "argM\\$q")
  expect_refused(short_hmbart(data, CV = TRUE, nu_q_cvs = c(3, 0.9)), "list of pairs")
  expect_refused(short_hmbart(data[1:5, ]), "at least 10")
  expect_refused(short_hmbart(transform(data, t = age^2)), "structured")
  expect_refused(short_hmbart(transform(data, y = cut(y, 3, ordered_result = TRUE))), "scores")
})
