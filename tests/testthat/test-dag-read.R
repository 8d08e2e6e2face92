variables_of <- function(text) rownames(read_dag(text)$arrows)

web_text <- 'dag {
bb="0,0,1,1"
"Coffee intake" [exposure,pos="0.1,0.6"]
"Lung cancer" [outcome,pos="0.9,0.6"]
"Risk %s {x}" [latent,pos="0.85,0.1"]
Smoking [pos="0.5,0.2"]
Sleep [adjusted,pos="0.5,0.6"]
"Coffee intake" -> "Lung cancer" [pos="0.5,0.95"]
"Coffee intake" -> Sleep
"Risk %s {x}" -> "Lung cancer"
"Risk %s {x}" -> Smoking
Sleep -> "Lung cancer"
Smoking -> "Coffee intake"
}'

test_that("objects, text and lines of text give the same DAG", {
  expect_equal(read_dag(dagitty::dagitty(web_text)), read_dag(web_text))
  expect_equal(read_dag(strsplit(web_text, "\n")[[1]]), read_dag(web_text))
  expect_equal(read_dag(gsub("\n", "\r\n", web_text)), read_dag(web_text))
})

test_that("the web editor's marks give the question, and latent variables are never offered", {
  expect_equal(adjustment_sets(web_text)$variables, list("Smoking", c("Sleep", "Smoking")))
})

test_that("names stay as they were typed", {
  expect_setequal(
    variables_of("\u00e2ge -> blood-pressure->pct%s # a note\n `a b` -> \"c # `d`\""),
    c("\u00e2ge", "blood-pressure", "pct%s", "a b", "c # `d`")
  )
})

test_that("faults in a DAG are named", {
  expect_dag_error(read_dag("dag { z -> a -> b -> c -> a }"), "cycle: a -> b -> c -> a")
  expect_dag_error(read_dag("dag { a -> a; b }"), "cycle: a -> a")
  expect_dag_error(read_dag("dag { a -- b }"), "`a -- b` has no direction")
  expect_dag_error(read_dag("dag { a -> b, c }"), '"," was not expected')
  expect_dag_error(read_dag("my-dag.txt"), "at least two variables")
  expect_dag_error(read_dag(y ~ x), "a dagitty object or its text")
  expect_dag_error(adjustment_sets("x -> y", "y", "x"), "the outcome causes the exposure")
  expect_dag_error(adjustment_sets("x -> y"), "`exposure` must be")
  expect_message(adjustment_sets("x -> y; x <-> y", "x", "y"), "total") |> expect_message("direct")
})

test_that("a DAG past a limit is refused", {
  names <- function(count) paste0("v", seq_len(count), collapse = " ")
  expect_length(variables_of(paste("dag {", names(200), "}")), 200)
  expect_dag_error(read_dag(paste("dag {", names(201), "}")), "200 variables")
  expect_dag_error(read_dag(paste("dag { {", names(5000), "} -> {", names(5000), "} }")), "200 var")
  expect_dag_error(
    read_dag(paste("dag { {", names(60), "} -> {", names(60), "} }")), "3,000 arrows"
  )
  expect_dag_error(read_dag(strrep("a -> b ", 1e5)), "200,000 characters")
  expect_dag_error(read_dag(paste("dag", strrep("{ ", 40), "a", strrep("} ", 40))), "nested")
})

test_that("the plot marks each role, and keeps the editor's positions", {
  boxes <- plot_dag(glow_dag, "weight", "fracture", adjust = c("age", "height"))$data
  roles <- stats::setNames(as.character(boxes$role), boxes$name)
  expect_equal(
    unname(roles[c("weight", "fracture", "bmi", "age", "smoke")]),
    c("Exposure", "Outcome", "Mediator", "Adjusted", "Other")
  )
  drawn <- plot_dag(web_text)$data
  expect_equal(
    drawn$name[c(which.min(drawn$x), which.max(drawn$y))], c("Coffee intake", "Risk %s {x}")
  )
})

test_that("no box overlaps another, and no arrow passes behind one", {
  withr::local_seed(1)
  for (round in 1:20) {
    layout <- dag_layout(read_dag(random_dag(sample(3:12, 1), stats::runif(1, 0.05, 0.6))))
    near <- function(points, axis, size) {
      abs(outer(points[[axis]], layout$boxes[[axis]], "-")) < size - 1e-9
    }
    inside <- function(points, by) {
      near(points, "x", layout$width * by) & near(points, "y", layout$height * by)
    }
    expect_equal(sum(inside(layout$boxes, 1)), nrow(layout$boxes))
    expect_false(any(inside(layout$curves, 0.5)))
  }
  expect_s3_class(ggplot2::ggplot_build(plot_dag("dag { a b }")), "ggplot_built")
})
