# What a formula takes from the user's workspace. A fit keeps its own copy of that and no more, so
# that no later change reaches it, and it carries none of the user's other objects.

# As `all.vars()`, without the fields after `$` and the arguments of a function written in place.
free_variables <- function(expression) {
  if (!is.call(expression)) {
    return(if (is.name(expression)) setdiff(as.character(expression), "") else character())
  }
  if (rlang::is_call(expression, c("::", ":::"))) {
    return(character())
  }
  if (identical(expression[[1]], quote(`function`))) {
    return(setdiff(free_variables(expression[[3]]), names(expression[[2]])))
  }
  parts <- as.list(expression)[if (rlang::is_call(expression, c("$", "@"))) 2 else -1]
  as.character(unique(unlist(lapply(parts, free_variables))))
}

is_own_function <- function(value) {
  rlang::is_closure(value) && !isNamespace(environment(value))
}

# `copies` holds the functions and environments met so far, which may refer to each other.
self_contained <- function(value, copies = utils::hashtab("address")) {
  if (is_own_function(value)) {
    copies[[value]] %||% copy_function(value, copies)
  } else if (is.environment(value) && !isNamespace(value)) {
    if (is.null(copies[[value]])) {
      copies[[value]] <- `attributes<-`(new.env(parent = emptyenv()), attributes(value))
      list2env(self_contained(as.list.environment(value, TRUE), copies), copies[[value]])
    }
    copies[[value]]
  } else if (rlang::is_bare_list(value)) {
    lapply(value, self_contained, copies)
  } else {
    value
  }
}

copy_function <- function(original, copies) {
  home <- topenv(environment(original))
  # What a package made, as `splinefun()` does, may call on that package's own objects.
  scope <- new.env(parent = if (isNamespace(home)) home else baseenv())
  copy <- utils::removeSource(original)
  environment(copy) <- scope
  copies[[original]] <- copy
  used <- suppressWarnings(codetools::findGlobals(original, merge = FALSE))
  # A name may be read before the function gives it a value of its own.
  own <- setdiff(free_variables(body(copy)), c(unlist(used), names(formals(copy)), "..."))
  used$variables <- c(used$variables, Filter(function(name) is_read_first(name, body(copy)), own))
  for (name in unique(unlist(used))) {
    mode <- if (name %in% used$variables) "any" else "function"
    value <- get0(name, environment(original), mode, ifnotfound = emptyenv())
    if (!identical(value, emptyenv()) && !is_fixed_in(home, name, value)) {
      scope[[name]] <- self_contained(fields_read(value, name, copy), copies)
    }
  }
  copy
}

# Whether `name` is anything but plainly assigned where the `code` first mentions it.
is_read_first <- function(name, code) {
  mentions <- function(part) name %in% free_variables(part)
  if (rlang::is_call(code, "{")) {
    return(is_read_first(name, Find(mentions, as.list(code)[-1])))
  }
  !(rlang::is_call(code, c("<-", "=")) && is.name(code[[2]]) && !mentions(code[[3]]))
}

is_fixed_in <- function(home, name, value) {
  places <- c(baseenv(), if (isNamespace(home)) c(home, parent.env(home)))
  any(vapply(places, function(place) identical(get0(name, place, inherits = FALSE), value), NA))
}

# Of a data frame or other container that a function reads only as `name$field`, those fields.
fields_read <- function(value, name, reader) {
  fields_in <- function(code) {
    is_field <- is.call(code) && length(code) == 3 && identical(code[[2]], as.name(name)) &&
      (rlang::is_call(code, "$") || rlang::is_call(code, "[[") && is.character(code[[3]]))
    if (is_field) {
      as.character(code[[3]])
    } else if (is.call(code) || is.list(code)) {
      unlist(lapply(as.list(code), fields_in))
    } else if (identical(code, as.name(name))) {
      NA
    }
  }
  fields <- if (is.list(value) || is.environment(value)) unique(fields_in(as.list(reader)))
  if (length(fields) == 0 || !all(fields %in% names(value))) {
    return(value)
  }
  lapply(rlang::set_names(fields), function(field) value[[field]])
}
