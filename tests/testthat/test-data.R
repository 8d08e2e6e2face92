test_that("the simulated data have the columns of the real ones", {
  expect_identical(lapply(dental_simulated, class), lapply(real_data("dental"), class))
  expect_identical(lapply(glow_simulated, levels), lapply(real_data("glow500"), levels))
})

test_that("the real data come with their derived column and level order", {
  expect_equal(sum(real_data("dental")$nbw), 79)
  expect_equal(c(table(real_data("glow500")$raterisk)), c(Less = 167, Same = 186, Greater = 147))
  expect_equal(nrow(real_data("jobs")), 899)
})

test_that("absent data get an error that says where to find them", {
  withr::local_envvar(THROUGHLINE_DATA = withr::local_tempdir())
  expect_error(read_example("dental", "absent"), "dental.csv", class = "throughline_error_data")
  expect_error(example_data("glow"), class = "throughline_error_argument")
})
