# Reads dagitty's language. dagitty's own parser cannot serve: it takes what it does not understand
# for more variables or for decoration, and fails on names that JavaScript knows, as `constructor`.
#
# variables  in a fixed order, whatever the text's
# edges      `from`, `to`, whether it is `two_headed`, and the `x` and `y` of its bend
# marked     for each of `dag_marks`' meanings, the variables that have it
# positions  variables x 2

dag_limits <- list(variables = 200, arrows = 3000, characters = 2e5, nesting = 6)

dag_marks <- c(
  exposure = "exposure", e = "exposure", source = "exposure", outcome = "outcome", o = "outcome",
  target = "outcome", latent = "latent", l = "latent", unobserved = "latent", u = "latent",
  selected = "selected", s = "selected", adjusted = "adjusted", a = "adjusted"
)

# These have a value, and no causal meaning.
dag_notes <- c("pos", "label", "beta", "eps")

quoted_name <- '"(?:[^"\\\\]|\\\\.)*"'

stop_dag <- function(message, env = parent.frame()) {
  stop_throughline(message, "throughline_error_dag", env = env)
}

parse_dag <- function(text) {
  tokens <- without_heading(dag_tokens(from_old_format(text)))
  check_stray_words(tokens)
  is_name <- tokens$kind == "name" & !is_setting(tokens)
  variables <- unique(tokens$name[is_name])
  check_dag_limit(length(variables), "variables")
  variables <- variables[order(grepl("^[0-9a-zA-Z_.]+$", variables), variables, method = "radix")]

  reader <- list2env(c(tokens, list(at = 1, edges = list(), marks = list())))
  read_statements(reader, "end")
  marks <- reader$marks
  has <- function(mark) variables[variables %in% names(Filter(\(own) mark %in% own$flags, marks))]
  placed <- Filter(function(own) !anyNA(own$pos), marks)
  positions <- vapply(placed, `[[`, c(0, 0), "pos")[, match(variables, names(placed)), drop = FALSE]
  list(
    variables = variables, edges = edge_table(reader$edges, variables),
    marked = sapply(unique(dag_marks), has, simplify = FALSE),
    positions = matrix(t(positions), ncol = 2, dimnames = list(variables, NULL))
  )
}

check_dag_limit <- function(count, what) {
  if (count > dag_limits[[what]]) {
    unit <- c(
      variables = "variables, counting one for each two-headed arrow", arrows = "arrows",
      characters = "characters", nesting = "levels of nested braces"
    )[[what]]
    stop_dag(c(
      "The DAG is too large: the limit is {big_number(dag_limits[[what]])} {unit}.",
      i = "Only causes of the exposure or of the outcome matter. Leave the others out."
    ))
  }
}

# Tokens ----

# Each token's `text`, its `kind`, the `name` that it stands for, and whether it is `joined` to the
# one before: on its line, with no semicolon between. The last is of the kind "end".
dag_tokens <- function(text) {
  word <- "[\\w\\p{M}.%]+"
  pattern <- paste0(
    "(*UCP)#[^\n]*|(?<name>", quoted_name, "|`[^`\n]*`|\u201c[^\u201d\n]*\u201d|", word, "(?:-",
    word, ")*)|(?<marks>\\[(?:", quoted_name, "|[^]\"])*\\])|(?<edge>[<@]?-+[>@]?)|\n|[^\\s\ufeff]"
  )
  found <- gregexpr(pattern, text, perl = TRUE)
  texts <- regmatches(text, found)[[1]]
  kinds <- texts
  for (kind in c("name", "marks", "edge")) {
    kinds[attr(found[[1]], "capture.length")[seq_along(texts), kind] > 0] <- kind
  }
  is_gap <- kinds %in% c("\n", ";") | startsWith(kinds, "#")
  joined <- !c(TRUE, is_gap)[seq_along(texts)][!is_gap]
  texts <- c(texts[!is_gap], "")
  kinds <- c(kinds[!is_gap], "end")
  check_dag_limit(max(cumsum((kinds == "{") - (kinds == "}"))), "nesting")
  list(text = texts, kind = kinds, name = unquoted(texts), joined = c(joined, FALSE))
}

unquoted <- function(texts) {
  is_quoted <- substr(texts, 1, 1) %in% c('"', "`", "\u201c")
  inner <- substr(texts, 2, nchar(texts) - 1)
  ifelse(is_quoted, gsub('\\"', '"', inner, fixed = TRUE), texts)
}

# The two sides of `bb = "0,0,1,1"`, the web editor's frame.
is_setting <- function(tokens) {
  is_equals <- tokens$kind == "="
  c(is_equals[-1], FALSE) | c(FALSE, utils::head(is_equals, -1))
}

# `at` holds the places of the tokens to quote.
stop_unread <- function(tokens, at, problem = "was not expected", hint = NULL) {
  at <- at[at >= 1 & at <= length(tokens$text)]
  text <- trimws(paste(tokens$text[at], collapse = " "))
  text <- if (text == "") "the end of the text" else encodeString(strtrim(text, 60), quote = '"')
  before <- paste(tokens$text[intersect(at[1] - 4:1, seq_len(at[1]))], collapse = " ")
  stop_dag(c(
    "The DAG could not be read: {text} {problem}.",
    x = if (before != "") "It follows {.code {before}}.",
    i = hint %||% 'Write it as {.code dag {{ x -> y; "odd name" -> y; u [latent] }}}.'
  ))
}

# The tokens inside `dag { }`, or all of them if there is no such heading.
without_heading <- function(tokens) {
  brace <- match("{", tokens$kind[2:3]) + 1
  type <- tolower(tokens$text[1])
  if (is.na(brace) || any(tokens$kind[seq_len(brace - 1)] != "name")) {
    return(tokens)
  }
  if (type %in% c("mag", "pag", "pdag", "cpdag", "graph")) {
    stop_unread(
      tokens, 1, "is another kind of graph, whose edges mean something else",
      "Write a {.code dag {{ }}}, with `<->` or {.code [latent]} for what was not measured."
    )
  }
  if (!type %in% c("dag", "digraph")) {
    return(tokens)
  }
  last <- length(tokens$kind)
  depth <- cumsum((tokens$kind == "{") - (tokens$kind == "}"))
  close <- match(TRUE, depth == 0 & seq_len(last) > brace)
  if (is.na(close)) {
    stop_unread(tokens, last, "came before the closing brace")
  }
  if (close < last - 1) {
    stop_unread(tokens, (close + 1):last, "stands after the closing brace")
  }
  lapply(tokens, `[`, -c(seq_len(brace), close))
}

# Slips that would otherwise be read as more variables: a mark without its brackets, and the
# circles of a partial ancestral graph.
check_stray_words <- function(tokens) {
  kind <- function(step) c("", "", tokens$kind, "", "")[seq_along(tokens$kind) + 2 + step]
  after_name <- tokens$joined & kind(-1) == "name"
  is_linked <- tokens$name %in% tokens$name[kind(-1) == "edge" | kind(1) == "edge"]
  words <- c(names(dag_marks)[nchar(names(dag_marks)) > 1], "unmeasured")
  stray <- after_name & tokens$text %in% words & !is_linked &
    cumsum((tokens$kind == "{") - (tokens$kind == "}")) == 0 & kind(1) != "marks"
  is_circle <- after_name & kind(-2) != "edge" &
    (tokens$text == "o-o" | (tokens$text == "o" & kind(1) == "edge"))
  if (any(stray)) {
    stop_unread(tokens, which(stray)[1] - 1:0, "has a mark without its square brackets")
  }
  if (any(is_circle)) {
    stop_unread(tokens, which(is_circle)[1] + -1:2, "has an edge with a circle, which no DAG has")
  }
}

# Statements. Each function moves `reader$at` past what it reads, and gives the variables in it ----

read_statements <- function(reader, until) {
  variables <- character()
  while (reader$kind[reader$at] != until) {
    variables <- union(variables, read_statement(reader))
  }
  reader$at <- reader$at + 1
  variables
}

read_statement <- function(reader) {
  start <- reader$at
  if (identical(reader$text[start + 0:1], c("bb", "=")) && reader$kind[start + 2] == "name") {
    reader$at <- start + 3
    return(NULL)
  }
  ends <- list(read_end(reader))
  edges <- character()
  while (reader$kind[reader$at] == "edge") {
    edges <- c(edges, read_edge(reader))
    ends <- c(ends, list(read_end(reader)))
  }
  if (length(edges) == 0 && reader$kind[start] == "name") {
    read_lone_variable(reader, ends[[1]])
  } else if (length(edges) > 0) {
    bend <- read_marks(reader, character())$pos
    steps <- Map(
      list, edge = edges, left = ends[-length(ends)], right = ends[-1], bend = list(bend)
    )
    reader$edges <- c(reader$edges, unname(steps))
  } else if (start > 1 && reader$kind[start - 1] == "name") {
    stop_unread(reader, start - 1:0, "starts something that is no part of a DAG")
  }
  unlist(ends)
}

# One end of an edge: a variable, or several in braces.
read_end <- function(reader) {
  at <- reader$at
  reader$at <- at + 1
  if (reader$kind[at] == "{") {
    return(read_statements(reader, "}"))
  }
  if (reader$kind[at] != "name" || reader$name[at] == "" || reader$text[at] == "subgraph") {
    stop_unread(reader, at)
  }
  reader$name[at]
}

read_edge <- function(reader) {
  at <- reader$at
  if (!reader$text[at] %in% c("->", "<-", "<->")) {
    edge <- paste(reader$text[at + -1:1], collapse = " ")
    is_vague <- grepl("^[-@<]?-[-@>]?$", reader$text[at]) && !grepl("-->|<--", edge)
    stop_dag(c(
      "The edge {.code {edge}} {if (is_vague) 'has no direction' else 'is not understood'}.",
      i = "Use `->` for a cause, or `<->` for an unmeasured common cause."
    ))
  }
  reader$at <- at + 1
  reader$text[at]
}

read_lone_variable <- function(reader, name) {
  if (reader$kind[reader$at] == "marks") {
    reader$marks <- c(reader$marks, stats::setNames(list(read_marks(reader, dag_marks)), name))
  }
}

# The meanings of the `flags` in square brackets, if there are any, and the position `pos`.
read_marks <- function(reader, flags) {
  at <- reader$at
  if (reader$kind[at] != "marks") {
    return(list(pos = c(NA_real_, NA_real_)))
  }
  reader$at <- at + 1
  inner <- substr(reader$text[at], 2, nchar(reader$text[at]) - 1)
  item <- paste0("[^\\s,;=]+(?:\\s*=\\s*(?:", quoted_name, "|[^\\s,;]*))?|=")
  items <- regmatches(inner, gregexpr(item, inner, perl = TRUE))[[1]]
  keys <- sub("(?s)\\s*=.*", "", items, perl = TRUE)
  values <- unquoted(sub("^[^=]*=?\\s*", "", items))
  pos <- suppressWarnings(as.double(unlist(strsplit(values[keys == "pos"], ","))))
  is_flag <- keys %in% names(flags) & tolower(values) %in% c("", "1", "true")
  is_note <- keys %in% dag_notes & (keys != "pos" | (length(pos) == 2 && all(is.finite(pos))))
  if (!all(is_flag | is_note)) {
    stop_dag(c(
      "The DAG has a mark that is not understood: {.code {items[!is_flag & !is_note][1]}}, in
       {.code {paste(reader$text[at - 1:0], collapse = ' ')}}.",
      i = if (length(flags) > 0) "A variable can be {.or {.code {unique(flags)}}}.",
      i = if (length(flags) == 0) "Mark a variable apart from its arrows: {.code u [latent]}."
    ))
  }
  list(flags = unname(flags[keys[is_flag]]), pos = pos[1:2])
}

# `steps` each join every variable on the `left` to every one on the `right`.
edge_table <- function(steps, variables) {
  shape <- list(variables, variables, c("->", "<->"))
  linked <- array(FALSE, lengths(shape), shape)
  x <- y <- array(NA_real_, lengths(shape), shape)
  for (step in steps) {
    from <- if (step$edge == "<-") step$right else step$left
    to <- if (step$edge == "<-") step$left else step$right
    kind <- 1 + (step$edge == "<->")
    linked[from, to, kind] <- TRUE
    x[from, to, kind] <- step$bend[1]
    y[from, to, kind] <- step$bend[2]
  }
  # A two-headed arrow that is written both ways round counts once.
  both <- matrix(linked[, , 2], length(variables))
  linked[, , 2] <- both & !(t(both) & lower.tri(both))
  places <- which(linked, arr.ind = TRUE)
  places <- places[order(places[, 1], places[, 2]), , drop = FALSE]
  list2DF(list(
    from = variables[places[, 1]], to = variables[places[, 2]],
    two_headed = unname(places[, 3] == 2), x = x[places], y = y[places]
  ))
}

# Early versions of the web editor wrote a line for each variable, as in `age E @0.1,0.5`, and
# after an empty line one for each cause, followed by its effects.
from_old_format <- function(text) {
  blocks <- if (!grepl("->|<-|[{]", text)) strsplit(trimws(text), "\r?\n\\s*\n")[[1]]
  if (length(blocks) != 2) {
    return(text)
  }
  words <- lapply(strsplit(blocks, "\n"), function(lines) strsplit(trimws(lines), "\\s+"))
  quoted <- function(names) encodeString(vapply(names, utils::URLdecode, ""), quote = '"')
  variables <- vapply(words[[1]], function(line) {
    marks <- sub("^@(.*)", 'pos="\\1"', tolower(setdiff(line[-1], "1")))
    paste0(quoted(line[1]), " [", toString(marks), "]")
  }, "")
  arrows <- vapply(words[[2]], function(line) {
    names <- quoted(line[!startsWith(line, "@")])
    paste(names[1], "-> {", paste(names[-1], collapse = " "), "}")
  }, "")
  paste(c(variables, arrows), collapse = "\n")
}
