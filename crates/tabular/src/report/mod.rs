//! The account of a training, as one page.

mod figures;
mod regions;

use gradflow_plot::Plot;

use crate::{Result, Training};

const STYLE: &str = include_str!("style.css");
/// Text is escaped, and even if some were not, nothing could run or be fetched.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

impl Training {
    /// An HTML page that needs no other file: the scores, the loss curves, the confusion matrix or the
    /// residuals, which columns matter, and with two inputs the decision regions.
    ///
    /// ```
    /// use gradflow_tabular::{Options, Table, train};
    ///
    /// let table = Table::from_rows(["x", "y"], (0..40).map(|x| [x, 3 * x]))?;
    /// let page = train(&table, "y", &Options { epochs: Some(20), ..Options::default() })?.report()?;
    /// assert!(page.contains("<svg"));
    /// # Ok::<(), gradflow_tabular::Error>(())
    /// ```
    pub fn report(&self) -> Result<String> {
        let (model, summary) = (&self.model, self.model.summary());
        let title = escaped(&format!("Predicting {}", model.schema().target.name));
        let mut body = format!("<h1>{title}</h1>\n");
        if !self.warnings.is_empty() {
            let items: String =
                self.warnings.iter().map(|it| format!("<li>{}</li>", escaped(&it.to_string()))).collect();
            body += &format!("<ul class=\"warnings\">{items}</ul>\n");
        }
        let mut section = |heading: &str, lead: &str, parts: Vec<String>| {
            body += &format!(
                "<h2>{heading}</h2>\n<p>{}</p>\n<div class=\"parts\">{}</div>\n",
                escaped(lead),
                parts.concat()
            );
        };

        let lead =
            format!("On {}, each predicted by networks that never trained on it.", summary.scored_rows());
        section("Scores", &lead, summary.scores.tables().iter().map(|rows| table(rows)).collect());
        let (heading, plots) = self.mistakes()?;
        section(heading, "On the same held-out rows.", figures(plots)?);
        let lead = "How much the held-out loss rises when a column is shuffled. Columns that can stand in for each other all get little.";
        section("Which columns matter", lead, figures([self.importance_bars()?])?);
        if let Some((heading, plot)) = self.regions()? {
            section(heading, "What the model predicts over the range of its two columns.", figures([plot])?);
        }
        section(
            "Loss curves",
            "Each family of networks keeps its weights from its lowest held-out loss.",
            figures(self.loss_curves())?,
        );

        let header = ["column", "read as", "values"].map(String::from).into();
        section(
            "Columns",
            "How each was read.",
            vec![table(&[vec![header], model.schema().description()].concat())],
        );
        let settings = [vec![vec!["setting".into(), "value".into()]], model.setting_table()].concat();
        section(
            "Networks",
            "The model blends these families.",
            vec![table(&summary.family_table()), table(&settings)],
        );
        Ok(format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n{body}</body>\n</html>\n"
        ))
    }
}

fn escaped(text: &str) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;")];
    entities.into_iter().fold(text.into(), |text: String, (letter, entity)| text.replace(letter, entity))
}

/// The first row is the header.
fn table(rows: &[Vec<String>]) -> String {
    let row = |(at, cells): (usize, &Vec<String>)| {
        let tag = if at == 0 { "th" } else { "td" };
        let cells: String = cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escaped(cell))).collect();
        format!("<tr>{cells}</tr>\n")
    };
    format!("<table>\n{}</table>\n", rows.iter().enumerate().map(row).collect::<String>())
}

fn figures(plots: impl IntoIterator<Item = Plot>) -> Result<Vec<String>> {
    plots.into_iter().map(|plot| Ok(format!("<figure>{}</figure>\n", plot.to_svg()?))).collect()
}
