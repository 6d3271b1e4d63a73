//! Checks of the numbers that layers and losses take.

pub(crate) fn positive(name: &str, number: f64) -> Result<f64, String> {
    let fits = number > 0.0 && number.is_finite();
    fits.then_some(number).ok_or_else(|| format!("{name} must be finite and above 0, not {number}"))
}

pub(crate) fn share(name: &str, number: f64) -> Result<f64, String> {
    let fits = (0.0..=1.0).contains(&number);
    fits.then_some(number).ok_or_else(|| format!("{name} must be from 0 to 1, not {number}"))
}
