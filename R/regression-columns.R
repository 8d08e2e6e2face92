# Reads a design from `new_design()`: what its columns hold, and their values in any data.

factor_field <- function(design, name) {
  vapply(design$factors, `[[`, 0, name, USE.NAMES = FALSE)
}

column_keys <- function(columns) {
  key <- \(column) paste(if (length(column) > 1) sort.int(column) else column, collapse = " ")
  vapply(columns, key, "", USE.NAMES = FALSE)
}

# The data's columns behind each of `columns`.
column_uses <- function(design, columns = design$columns) {
  uses <- lapply(design$factors, function(factor) design$pieces[[factor$piece]]$uses)
  lapply(columns, function(column) as.character(unique(unlist(uses[column]))))
}

# Whether each column holds any of these variables.
holds_any <- function(design, variables, columns = design$columns) {
  vapply(column_uses(design, columns), function(uses) any(uses %in% variables), NA)
}

# The formula's columns that hold one of these variables, and nothing else.
columns_of <- function(design, variables) {
  is_own <- function(uses) length(uses) == 1 && uses %in% variables
  which(vapply(column_uses(plain_design(design)), is_own, NA, USE.NAMES = FALSE))
}

# Whether a factor is a coding of categories, or has two values.
is_categorical <- function(factor) {
  !is.null(factor$coding) || factor$origin != factor$centre
}

n_added <- function(design) {
  design[["added"]] %||% 0
}

# The design of the formula alone.
plain_design <- function(design) {
  if (!is.null(design[["added"]])) {
    design$columns <- design$columns[seq_len(length(design$columns) - design$added)]
    design$factors <- Filter(function(factor) is.null(factor$is_added), design$factors)
    design[c("added", "curves")] <- NULL
  }
  design
}

# The values of the factors in `which`, in the data's units.
factor_values <- function(design, data, which = seq_along(design$factors), read = defined_values) {
  factors <- design$factors[which]
  keys <- unique(vapply(factors, `[[`, "", "piece"))
  values <- lapply(design$pieces[keys], read, data)
  value_of <- function(factor) values[[factor$piece]][[factor$column]]
  bent <- Filter(function(factor) !is.null(factor$curve), factors)
  names(bent) <- vapply(bent, `[[`, "", "line")
  curves <- lapply(bent[!duplicated(names(bent))], function(factor) {
    run_core("curve_values", list(curves = design$curves[[factor$line]], values = value_of(factor)))
  })
  lapply(factors, function(factor) {
    if (!is.null(factor$curve)) {
      curves[[factor$line]][, factor$curve]
    } else if (is.null(factor$coding)) {
      value_of(factor)
    } else {
      factor$coding[value_of(factor)]
    }
  })
}

# The sum of the offsets, or `NULL` if there is none. `values` are those of all factors.
offset_values <- function(design, values) {
  Reduce(`+`, lapply(design$offsets, function(offset) Reduce(`*`, values[offset])))
}

# Rows x `which` columns, as the samplers see them.
column_values <- function(design, data, which) {
  used <- unique(unlist(design$columns[which]))
  standardise <- function(values, factor) (values - factor$centre) / factor$scale
  values <- vector("list", length(design$factors))
  values[used] <- Map(standardise, factor_values(design, data, used), design$factors[used])
  product <- function(column) Reduce(`*`, values[column], rep(1, nrow(data)))
  matrix(vapply(design$columns[which], product, numeric(nrow(data))), nrow(data))
}

# The rows of `data` as the core reads them.
core_columns <- function(design, data) {
  factors <- Map(
    function(factor, values) list(values = values, centre = factor$centre, scale = factor$scale),
    design$factors, factor_values(design, data)
  )
  list(rows = nrow(data), factors = factors, columns = zero_based(design$columns))
}

zero_based <- function(columns) {
  lapply(unname(columns), function(column) column - 1)
}

# The matrix that takes the sampler's coefficients to those of the factors as the data have them
# or, if `standardized`, per SD.
coefficient_map <- function(design, standardized) {
  scale <- factor_field(design, "scale")
  origin <- if (standardized) factor_field(design, "origin") else 0
  slope <- if (standardized) scale^0 else 1 / scale
  shift <- (origin - factor_field(design, "centre")) / scale
  keys <- column_keys(design$columns)
  map <- matrix(0, length(keys), length(keys), dimnames = list(names(design$columns), NULL))
  for (index in seq_along(keys)) {
    parts <- list(integer())
    weights <- 1
    for (factor in design$columns[[index]]) {
      parts <- c(lapply(parts, c, factor), if (shift[factor] != 0) parts)
      weights <- c(weights * slope[factor], if (shift[factor] != 0) weights * shift[factor])
    }
    rows <- match(column_keys(parts), keys)
    for (part in seq_along(rows)) {
      map[rows[part], index] <- map[rows[part], index] + weights[part]
    }
  }
  map
}

with_offsets <- function(design) {
  c(design$columns, design$offsets)
}
