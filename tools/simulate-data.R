# Writes the simulated data sets in data/. Run from the repository's root:
#   Rscript tools/simulate-data.R
# Every coefficient is invented.

draw_binary <- function(log_odds) {
  rbinom(length(log_odds), 1, plogis(log_odds))
}

draw_no_yes <- function(log_odds) {
  factor(draw_binary(log_odds), 0:1, c("No", "Yes"))
}

simulate_dental <- function(n) {
  birth <- sample(c("normal", "very low", "dysplasia"), n, replace = TRUE, prob = c(8, 5, 7))
  nbw <- as.integer(birth == "normal")
  race <- rbinom(n, 1, 0.5)
  male <- rbinom(n, 1, 0.5)
  ses <- draw_binary(-0.4 + 1.4 * race - 0.3 * nbw)
  visit <- draw_binary(1.5 - 1.1 * ses - 0.3 * race)
  ohi <- 1.25 + 0.3 * ses - 0.35 * visit + 0.1 * male + rnorm(n, sd = 0.5)
  ohi <- pmin(pmax(round(6 * ohi) / 6, 0), 3)
  data.frame(
    ID = seq_len(n),
    dmftd = draw_binary(-1.3 + 0.6 * ses - 0.5 * visit + ohi + 0.3 * race + 0.2 * nbw),
    ses = ses,
    grpvlb = as.integer(birth == "very low"),
    grpbpd = as.integer(birth == "dysplasia"),
    race = race,
    SEX = male,
    brush = draw_binary(1.2 - 0.4 * ses),
    seal = draw_binary(-1.5 + 0.9 * visit),
    visit = visit,
    ohi = ohi,
    nbw = nbw
  )
}

simulate_glow <- function(n) {
  age <- as.integer(round(55 + 35 * rbeta(n, 1.3, 2)))
  decade <- (age - 70) / 10
  height <- as.integer(round(161 - 1.4 * decade + rnorm(n, sd = 6)))
  weight <- round(exp(4.23 + 0.011 * (height - 161) - 0.05 * decade + rnorm(n, sd = 0.19)), 1)
  bmi <- weight / (height / 100)^2
  priorfrac <- draw_no_yes(-1.1 + 0.7 * decade)
  momfrac <- draw_no_yes(rep(-1.9, n))
  smoke <- draw_no_yes(rep(-2.4, n))
  armassist <- draw_no_yes(-0.5 + 0.7 * decade + 0.12 * (bmi - 27))
  history <- 0.7 * (priorfrac == "Yes") + 0.6 * (momfrac == "Yes")
  site_id <- sample(6L, n, replace = TRUE)
  data.frame(
    sub_id = seq_len(n),
    site_id = site_id,
    phy_id = 20L * (site_id - 1L) + sample(20L, n, replace = TRUE),
    priorfrac = priorfrac,
    age = age,
    weight = weight,
    height = height,
    bmi = bmi,
    premeno = draw_no_yes(rep(-1.4, n)),
    momfrac = momfrac,
    armassist = armassist,
    smoke = smoke,
    raterisk = cut(history + rlogis(n), c(-Inf, -0.4, 1.1, Inf), c("Less", "Same", "Greater")),
    fracscore = (age - 55L) %/% 5L + (priorfrac == "Yes") + (momfrac == "Yes") + (smoke == "Yes") +
      2L * (armassist == "Yes"),
    fracture = draw_no_yes(
      -1.6 + 0.4 * decade - 0.03 * (height - 161) + 0.04 * (bmi - 27) + history +
        0.5 * (armassist == "Yes")
    )
  )
}

simulate_heterogeneous <- function(n) {
  age <- round(runif(n, 20, 70))
  severity <- round(rnorm(n), 2)
  support <- round(runif(n, 0, 10), 1)
  therapy <- draw_binary(0.5 * severity - 0.02 * (age - 45))
  direct <- 0.3 + 1.2 * (age < 40)
  uptake <- 0.2 * support
  coping <- 5 - 0.5 * severity + uptake * therapy + rnorm(n)
  wellbeing <- 10 + 0.02 * age - 0.7 * severity + direct * therapy + 0.8 * coping + rnorm(n)
  data.frame(
    age = age,
    sex = factor(sample(c("female", "male"), n, replace = TRUE)),
    severity = severity,
    support = support,
    income = round(rlnorm(n, 3.5, 0.5)),
    therapy = therapy,
    coping = round(coping, 2),
    wellbeing = round(wellbeing, 2),
    true_nde = direct,
    true_nie = 0.8 * uptake
  )
}

set.seed(1)
dental_simulated <- simulate_dental(400)
glow_simulated <- simulate_glow(500)
heterogeneous_simulated <- simulate_heterogeneous(600)
for (name in c("dental_simulated", "glow_simulated", "heterogeneous_simulated")) {
  save(list = name, file = file.path("data", paste0(name, ".rda")), compress = "xz")
}
