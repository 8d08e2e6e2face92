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
  meaning <- function(dag) parse_dag(read_dag(dag)$text)
  expect_equal(meaning(strsplit(web_text, "\n")[[1]]), meaning(web_text))
  expect_equal(meaning(gsub("\n", "\r\n", web_text)), meaning(web_text))
  expect_equal(
    meaning("a%20b E @1,2\nu U @0,0\ny O @2,2\nz 1 @3,3\n\na%20b y @1,1\nu a%20b y"),
    meaning('"a b" [e,pos="1,2"] u [u,pos="0,0"] y [o,pos="2,2"] z [pos="3,3"]; u -> {"a b" -> y}')
  )
  skip_if_not_installed("dagitty")
  expect_equal(meaning(dagitty::dagitty(web_text)), meaning(web_text))
})

test_that("text means what it means to dagitty", {
  skip_if_not_installed("dagitty")
  withr::local_seed(1)
  examples <- c("Shrier", "Polzer", "Schipf", "Thoemmes", "Kampen", "M-bias")
  texts <- c(
    lapply(examples, dagitty::getExample), replicate(10, random_dag(7)),
    "dag G { a <- { b -> c d } -> e <-> f [beta=.3] g [l] }", "dag{a->b;;c->{d{e f}->g}}",
    "a ->\n b\n -> c {a b} -> d", "digraph { 1 -> 2.5 [pos=\"1,2\"] }"
  )
  arrows <- function(from, to, two_headed) {
    c(paste(from, "->", to, two_headed), paste(to, "->", from, two_headed)[two_headed])
  }
  for (text in texts) {
    ours <- parse_dag(read_dag(text)$text)
    theirs <- dagitty::dagitty(text)
    edges <- dagitty::edges(theirs)
    expect_setequal(ours$variables, names(theirs))
    expect_setequal(do.call(arrows, ours$edges[1:3]), arrows(edges$v, edges$w, edges$e == "<->"))
    expect_setequal(ours$marked$latent, as.character(unlist(dagitty::latents(theirs))))
    across <- as.double(dagitty::coordinates(theirs)$x)
    expect_equal(unname(ours$positions[names(theirs), 1]), across)
  }
})

test_that("text that is not understood is refused and quoted", {
  quoted <- c(
    "dag { u [unmeasured]; u -> y }" = "`unmeasured`", "dag { u [Latent]; u -> y }" = "`Latent`",
    "dag { u [latent=false]; u -> y }" = "`latent=false`", "a -> u [latent]" = "`u [latent]`",
    "dag { u [style=dashed] u -> y }" = "`style=dashed`", "a [pos=\"1\"]; a -> y" = "pos=",
    "dag { u latent; u -> y }" = '"u latent"', "dag { u (latent); u -> y }" = '"("',
    "mag { a -> y }" = '"mag"', "PAG\n{ a -> y }" = '"PAG"', "pdag g { a -> y }" = '"pdag"',
    "graph { a -> y }" = '"graph"', "admg { a -> y }" = '"admg {"',
    "strict digraph { a -> y }" = '"digraph {"', "a -> y; dag { u -> a }" = '"dag {"',
    "dag { a -> y } u -> a" = '"u -> a"', "dag { a -> y } dag { u -> a }" = '"dag { u -> a }"',
    "dag { a -> y" = "closing brace", "a -> y }" = '"}"', "a -> y; u = a" = '"="',
    "a o-> y" = '"a o -> y"', "a o-o y" = '"a o-o y"', "a @-> y" = "`a @-> y`",
    "a --> y" = "`a --> y`", "a -> y ->" = "the end of the text", "a -> y + z" = '"+"',
    "a -> y // why" = '"/"', "a \u2192 y" = "was not expected", "a -> \"y" = "was not expected",
    "subgraph s { a b } -> y" = '"subgraph"', "{ a y } [latent]" = '"[latent]"'
  )
  for (text in names(quoted)) {
    expect_dag_error(read_dag(text), quoted[[text]])
  }
})

test_that("a variable may have any name", {
  names <- c("constructor", "toString", "__proto__", "valueOf", "node", "graph", "dag", "end")
  for (name in names) {
    text <- sprintf("dag { %s -> { a y }; a -> y }", name)
    expect_equal(adjustment_sets(text, "a", "y")$variables[[1]], name)
    expect_true(name %in% plot_dag(text)$data$name)
  }
  data <- stats::setNames(glow_simulated[c("age", "weight", "fracture")], names[1:3])
  dag <- "constructor -> { toString -> __proto__ }"
  fit <- dag_bayes_logit(data, dag, "toString", "__proto__", iter = 500, seed = 1)
  expect_equal(fit$adjustment$variables, "constructor")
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
