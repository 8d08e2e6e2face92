# A DAG as plain data:
#
# arrows    see R/dag-graph.R. A two-headed arrow becomes a latent common cause.
# latent    the unmeasured variables; `implicit` are those that stand for two-headed arrows
# selected  the variables on which the sample was selected
# text      dagitty's own form of it, which keeps the positions and the marked roles

dag_limits <- list(variables = 200, arrows = 3000, characters = 2e5, nesting = 6)

quoted_name <- '"(?:[^"\\\\]|\\\\.)*"'

read_dag <- function(dag) {
  parsed <- parse_dag(dag)
  edges <- dagitty::edges(parsed)
  two_headed <- edges$e == "<->"
  implicit <- sprintf("(common cause of %s and %s)", edges$v[two_headed], edges$w[two_headed])
  variables <- c(as.character(unlist(names(parsed))), implicit)
  check_dag_limit(length(variables), "variables")
  check_dag_limit(nrow(edges), "arrows")
  check_edge_kinds(edges)
  if (length(variables) < 2) {
    stop_dag("The DAG needs at least two variables, as in {.code dag {{ x -> y }}}.")
  }
  arrows <- matrix(
    FALSE, length(variables), length(variables), dimnames = list(variables, variables)
  )
  causes <- c(edges$v[!two_headed], implicit, implicit)
  effects <- c(edges$w[!two_headed], edges$v[two_headed], edges$w[two_headed])
  arrows[cbind(causes, effects)] <- TRUE
  check_acyclic(arrows)
  list(
    arrows = arrows, latent = c(as.character(unlist(dagitty::latents(parsed))), implicit),
    implicit = implicit, selected = selected_variables(parsed), text = as.character(parsed)
  )
}

stop_dag <- function(message, env = parent.frame()) {
  stop_throughline(message, "throughline_error_dag", env = env)
}

parse_dag <- function(dag) {
  if (!is.character(dag) || length(dag) == 0 || anyNA(dag) || !all(validEnc(dag))) {
    stop_argument("dag", "a dagitty object or its text", dag)
  }
  check_dag_limit(sum(nchar(unclass(dag), "bytes")), "characters")
  text <- tidy_dag_text(enc2utf8(paste(unclass(dag), collapse = "\n")))
  check_dag_text_size(text)
  check_dagitty_loads()
  tryCatch(dagitty::dagitty(text), error = function(error) {
    cause <- sub(
      "(?s).* but (.*) found.*", "\\1 was not expected", conditionMessage(error), perl = TRUE
    )
    stop_dag(c(
      "The DAG could not be read: {trimws(cause)}",
      i = 'Write it as {.code dag {{ x -> y; "odd name" -> y; u [latent] }}}.'
    ))
  })
}

# dagitty refuses comments and unquoted accents, and silently splits an unquoted `a-b` in two.
tidy_dag_text <- function(text) {
  if (!grepl("->|<-|[{]", text)) {
    return(text)
  }
  outside_quotes <- function(pattern) {
    paste0("(*UCP)(?:", quoted_name, "|\\[[^]\"]*\\])(*SKIP)(*F)|", pattern)
  }
  text <- gsub(outside_quotes("[`\u201c]([^`\u201d\"\n]*)[`\u201d]"), '"\\1"', text, perl = TRUE)
  text <- gsub(outside_quotes("#[^\n]*|[\u00a0\ufeff]"), " ", text, perl = TRUE)
  odd <- "(?<![\\w.%])(?=[\\w.]*(?:[^\\x01-\\x7f]|%|-\\w))([\\w.%]+(?:-[\\w.%]+)*)"
  gsub(outside_quotes(odd), '"\\1"', text, perl = TRUE)
}

# Reading takes time that is quadratic in the variables and exponential in the depth of braces.
check_dag_text_size <- function(text) {
  if (nchar(text) > dag_limits$variables) {
    bare <- gsub(paste0("=\\s*", quoted_name, "|=\\s*[-\\w.]+|\\s@\\S+"), "", text, perl = TRUE)
    words <- regmatches(bare, gregexpr(paste0(quoted_name, "|[\\w.]+"), bare, perl = TRUE))[[1]]
    keywords <- 20
    if (length(unique(words)) > dag_limits$variables + keywords) {
      check_dag_limit(Inf, "variables")
    }
  }
  characters <- utf8ToInt(gsub(quoted_name, "", text, perl = TRUE))
  depth <- cumsum((characters == utf8ToInt("{")) - (characters == utf8ToInt("}")))
  check_dag_limit(max(depth, 0), "nesting")
}

check_dag_limit <- function(count, what) {
  if (count > dag_limits[[what]]) {
    unit <- switch(what,
      variables = "variables, counting one for each two-headed arrow",
      nesting = "levels of nested braces",
      what
    )
    stop_dag(c(
      "The DAG is too large: the limit is {big_number(dag_limits[[what]])} {unit}.",
      i = "Only causes of the exposure or of the outcome matter. Leave the others out."
    ))
  }
}

check_edge_kinds <- function(edges) {
  vague <- which(!edges$e %in% c("->", "<->"))
  if (length(vague) > 0) {
    edge <- paste(edges[vague[1], c("v", "e", "w")], collapse = " ")
    stop_dag(c(
      "The edge {.code {edge}} has no direction.",
      i = "Use `->` for a cause, or `<->` for an unmeasured common cause."
    ))
  }
}

check_acyclic <- function(arrows) {
  tangled <- which(is.na(causal_depth(arrows)))
  for (start in tangled) {
    previous <- search_from(arrows, which(arrows[start, ]))
    if (!is.na(previous[start])) {
      cycle <- rownames(arrows)[c(start, route_to(previous, start))]
      stop_dag(c(
        "The DAG has a cycle: {paste(cycle, collapse = ' -> ')}.",
        i = "Remove one of these arrows, or give a variable one name for each time it is measured."
      ))
    }
  }
}

# dagitty has no accessor for this mark, but its own text has a line for each variable.
selected_variables <- function(parsed) {
  marked <- paste0("^(", quoted_name, "|[\\w.]+) \\[[^\"]*\\bselected\\b.*")
  lines <- grep(marked, strsplit(parsed, "\n", fixed = TRUE)[[1]], perl = TRUE, value = TRUE)
  gsub('^"|"$|\\\\(?=")', "", sub(marked, "\\1", lines, perl = TRUE), perl = TRUE)
}
