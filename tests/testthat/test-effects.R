test_that("one mediator's effects are the textbook contrasts", {
  withr::local_seed(1)
  means <- random_means(1)
  fit <- fit_of_means(means, "m")
  contrasts <- function(compare) {
    cbind(
      TE = compare(means[, "11"], means[, "00"]), NDE = compare(means[, "10"], means[, "00"]),
      NIE = compare(means[, "11"], means[, "10"]), TDE = compare(means[, "11"], means[, "01"]),
      PIE = compare(means[, "01"], means[, "00"])
    )
  }
  odds <- function(risk) risk / (1 - risk)
  expect_equal(effect_draws(fit, "all"), contrasts(`-`))
  expect_equal(effect_draws(fit, "all", "ratio"), contrasts(`/`))
  expect_equal(effect_draws(fit, "all", "odds_ratio"), contrasts(function(a, b) odds(a) / odds(b)))
  expect_equal(effect_draws(fit, "all", "excess_ratio"), contrasts(`-`) / means[, "00"])

  table <- mediation_effects(fit, scale = "ratio", prob = 0.8)
  expect_named(table, c(
    "effect", "label", "estimate", "sd", "lower", "upper", "p_positive", "rhat", "ess"
  ))
  expect_equal(table$label, c("total", "t -> y", "t -> m -> y"))
  expect_equal(table$p_positive, mediation_effects(fit)$p_positive)
  expect_equal(table$lower[3], unname(stats::quantile(contrasts(`/`)[, "NIE"], 0.1)))
})

test_that("two mediators have 16 means, 32 effects and 24 decompositions of the total", {
  withr::local_seed(2)
  means <- random_means(2)
  fit <- fit_of_means(means, c("a", "b"))
  expect_equal(unname(effect_draws(fit, "means")), unname(means))
  expect_equal(mediation_effects(fit, "means")$label[6], "y(0, a(1), b(0, a(1)))")
  all <- effect_draws(fit, "all")
  expect_equal(length(unique(colnames(all))), 33)
  expect_equal(all[, "D(010)"], means[, "1010"] - means[, "0010"])
  expect_equal(all[, "I1(101)"], means[, "1101"] - means[, "1001"])
  expect_equal(all[, "I2(011)"], means[, "0111"] - means[, "0101"])
  expect_equal(all[, "I12(100)"], means[, "1001"] - means[, "1000"])

  steps <- mediation_effects(fit, "decompositions")
  sets <- split(steps$effect, steps$decomposition)
  expect_equal(length(unique(lapply(sets, sort))), 24)
  expect_equal(sets[[1]], c("D(000)", "I2(100)", "I1(110)", "I12(111)"))
  expect_equal(mediation_effects(fit)$effect, c("TE", sets[[1]]))
  for (set in sets) {
    expect_equal(rowSums(all[, set]), all[, "TE"])
  }

  # Daniel et al.: the two pure versions weigh a quarter each, and the other six a twelfth.
  average <- effect_draws(fit, "average")
  versions <- all[, startsWith(colnames(all), "I2(")]
  expect_equal(average[, "I2"], drop(versions %*% c(3, 1, 1, 1, 1, 1, 1, 3)) / 12)
  expect_equal(rowSums(average[, -1]), all[, "TE"])
  ratios <- effect_draws(fit, "average", "ratio")
  expect_equal(apply(ratios[, -1], 1, prod), ratios[, "TE"])
})

test_that("any number of mediators decomposes the total", {
  withr::local_seed(3)
  draws <- effect_draws(fit_of_means(random_means(5), letters[1:5]))
  expect_equal(colnames(draws), c("TE", "D", paste0("I", 5:1)))
  expect_equal(rowSums(draws[, -1]), draws[, "TE"])
  expect_equal(mediation_effects(fit_of_means(random_means(0), NULL), "all")$effect, "TE")
  controlled <- fit_of_means(random_means(0), NULL, effect_name = "CDE")
  expect_equal(mediation_effects(controlled)$effect, "CDE")
})

test_that("effects that use both values of the first mediator are marked if that matters", {
  withr::local_seed(4)
  marked <- function(matters) {
    link <- list(correlation = stats::runif(2000), matters = matters)
    effects <- mediation_effects(fit_of_means(random_means(2), c("a", "b"), cross_world = link))
    effects$effect[effects$cross_world]
  }
  expect_equal(marked(TRUE), c("I1(110)", "I12(111)"))
  expect_length(marked(FALSE), 0)
})

test_that("a proportion says when it means nothing, and is never clipped", {
  withr::local_seed(5)
  proportions <- function(direct, indirect) {
    noise <- matrix(stats::rnorm(8000, sd = 0.05), 2000, dimnames = list(NULL, stored_worlds(1)))
    means <- sweep(noise, 2, c(0, indirect, direct, direct + indirect), `+`)
    mediation_effects(fit_of_means(means, "m"), scale = "proportion")
  }
  expect_no_warning(sound <- proportions(3, 1))
  expect_equal(sound$estimate, c(1, 0.75, 0.25), tolerance = 0.01)
  expect_warning(opposed <- proportions(-1, 3), "NDE.*against", class = "throughline_proportion")
  expect_equal(opposed$estimate[3], 1.5, tolerance = 0.01)
  expect_warning(proportions(0.02, 0.02), "may be zero", class = "throughline_proportion")
})

test_that("requests that make no sense are refused with the reason", {
  withr::local_seed(6)
  fit <- fit_of_means(random_means(1) - 0.5, "m")
  expect_refused(mediation_effects(fit, scale = "ratio"), "above 0")
  expect_refused(mediation_effects(fit, "path"), "type")
  expect_refused(mediation_effects(fit, prob = 95), "prob")
  expect_refused(mediation_effects(fit, level = 0.9), "level")
  expect_refused(mediation_effects(fit, "interventional"), "2 mediators")
  expect_refused(mediation_effects(fit, "four_way"), "which value")
  expect_refused(mediation_effects(fit, at = 1), "only for")
  expect_refused(mediation_effects(fit, by = "m"), "before the exposure")
  expect_refused(mediation_effects(data.frame()), "a fit")
})

test_that("a damaged fit, or one of a later format, gets an error", {
  withr::local_seed(7)
  fit <- fit_of_means(random_means(1), "m")
  for (field in c("format", "variables", "sample", "contrast", "sampler", "means")) {
    for (value in list(NULL, "text", list(1), NA)) {
      damaged <- fit
      damaged[[field]] <- value
      expect_refused(mediation_effects(damaged), "damaged")
    }
  }
  for (read in list(print, summary, plot, tidy, glance, nobs, methods_paragraph, raftery_lewis)) {
    expect_refused(read(damaged), "damaged")
  }
  short <- fit
  short$means <- fit$means[-1, ]
  expect_refused(mediation_effects(short), "means")
  fit$format <- 99L
  expect_refused(print(fit), "later version")
})

test_that("Raftery and Lewis's run lengths are coda's", {
  withr::local_seed(8)
  fit <- fit_of_means(random_means(1, 4000), "m")
  lengths <- raftery_lewis(fit)
  expected <- coda::raftery.diag(effect_draws(fit), q = 0.975)$resmatrix
  expect_equal(lengths$needed[lengths$quantile > 0.5], unname(expected[, "N"]))
  expect_equal(unique(lengths$minimum), 3746)
  expect_refused(raftery_lewis(fit, accuracy = 0.001), "93,636")
})
