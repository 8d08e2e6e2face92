#' Simulated dental data
#'
#' Four hundred **simulated** adolescents, with the columns of the dental data in [example_data()].
#' Low socioeconomic status makes dental visits rarer and oral hygiene worse, and all three bear on
#' caries. The coefficients are invented: draw no conclusion about real children from them.
#'
#' @format A data frame of 400 rows:
#' \describe{
#'   \item{ID}{Row number.}
#'   \item{dmftd}{1 = any decayed, missing or filled tooth.}
#'   \item{ses}{1 = low socioeconomic status.}
#'   \item{grpvlb, grpbpd, nbw}{Birth group, one of: very low birth weight, bronchopulmonary
#'     dysplasia, normal birth weight.}
#'   \item{race}{1 = African American.}
#'   \item{SEX}{1 = male.}
#'   \item{brush}{1 = brushes twice a day.}
#'   \item{seal}{1 = has a sealant.}
#'   \item{visit}{1 = sees a dentist twice a year.}
#'   \item{ohi}{Oral hygiene index, from 0 to 3; higher is worse.}
#' }
#' @source `tools/simulate-data.R` in the package's repository.
#' @family data
#' @examples
#' with(dental_simulated, table(ses, dmftd))
"dental_simulated"

#' Simulated fracture data
#'
#' Five hundred **simulated** women, with the columns of GLOW500 in [example_data()].
#' Weight bears on fractures only through body mass index. The coefficients are invented: draw no
#' conclusion about real women from them.
#'
#' @format A data frame of 500 rows:
#' \describe{
#'   \item{sub_id, site_id, phy_id}{Numbers of the woman, her study site and her physician.}
#'   \item{priorfrac}{An earlier fracture, No or Yes.}
#'   \item{age, weight, height, bmi}{In years, kg, cm and kg per square metre.}
#'   \item{premeno}{Menopause before the age of 45.}
#'   \item{momfrac}{Her mother had a hip fracture.}
#'   \item{armassist}{Needs her arms to rise from a chair.}
#'   \item{smoke}{Smokes or has smoked.}
#'   \item{raterisk}{Her own rating of her risk beside her peers': Less, Same or Greater.}
#'   \item{fracscore}{A sum of points for age and other risk factors.}
#'   \item{fracture}{A fracture in the first year, No or Yes.}
#' }
#' @source `tools/simulate-data.R` in the package's repository.
#' @family data
#' @examples
#' with(glow_simulated, table(priorfrac, fracture))
"glow_simulated"

#' Simulated data with effects that differ between people
#'
#' Six hundred **simulated** people, some of whom had a therapy that improves wellbeing, partly
#' through better coping. The direct effect is 1.5 under the age of 40 and 0.3 from then on. The
#' indirect effect is 0.16 for each point of social support. Age and severity confound the effects;
#' sex and income play no part.
#'
#' @format A data frame of 600 rows:
#' \describe{
#'   \item{age, sex, severity, support, income}{Covariates, all measured before the therapy.}
#'   \item{therapy}{The exposure: 1 = had the therapy.}
#'   \item{coping}{The mediator.}
#'   \item{wellbeing}{The outcome.}
#'   \item{true_nde, true_nie}{Each person's true natural direct and indirect effect, to compare
#'     estimates with. They are not covariates.}
#' }
#' @source `tools/simulate-data.R` in the package's repository.
#' @family data
#' @examples
#' colMeans(heterogeneous_simulated[c("true_nde", "true_nie")])
"heterogeneous_simulated"
