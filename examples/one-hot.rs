//! Categories as columns of zeros and ones.

use gradflow::Result;
use gradflow::datasets::OneHotEncoder;
use gradflow::ndarray::{Array2, array};
use gradflow_examples::Output;

/// Returns the code of the row `[0, 2]`.
pub fn run(out: &mut Output) -> Result<Array2<f32>> {
    // The first column has two categories and the second has three, so a code is five wide.
    let encoder = OneHotEncoder::fit(&array![[0, 0], [1, 1], [1, 2]])?;
    let code = encoder.transform(&array![[0, 2]])?;

    writeln!(out, "categories {:?}\n{code}", encoder.categories())?;
    Ok(code)
}

fn main() -> Result<()> {
    run(&mut Output::terminal("one-hot")?).map(drop)
}
