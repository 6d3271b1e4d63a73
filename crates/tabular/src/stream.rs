//! Predicts from a file to CSV, in constant memory.

use std::borrow::Cow;
use std::io::Write;

use crate::cell::number;
use crate::cell::text::trim;
use crate::error::io_cause;
use crate::parse::Parser;
use crate::{Error, Output, Problem, Reader, Result, TableModel, Warning};

impl TableModel {
    /// Writes a CSV row for each row of `reader`: the columns named in `copied`, then `prediction`, and
    /// `probability_<class>` for each class.
    ///
    /// Text that a spreadsheet would run as a formula gets a leading `'`. After an error, some of the
    /// rows before it may have been written.
    ///
    /// ```
    /// use gradflow_tabular::{ReadOptions, Reader, TableModel};
    ///
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1.gradflow");
    /// let file = "order,size,colour,shop,day\n17,1.5,red,s1,2024-03-01\n";
    /// let reader = Reader::new(file.as_bytes(), "orders.csv", &ReadOptions::default())?;
    /// let mut csv = Vec::new();
    /// TableModel::load(path)?.predict_csv(reader, &["order"], &mut csv)?;
    /// assert!(csv.starts_with(b"order,prediction,probability_large,probability_small\n17,small,"));
    /// # Ok::<(), gradflow_tabular::Error>(())
    /// ```
    pub fn predict_csv(
        &self,
        mut reader: Reader<'_>,
        copied: &[impl AsRef<str>],
        out: impl Write,
    ) -> Result<Vec<Warning>> {
        let (mut parser, mut part) = (Parser::after(self.schema()), reader.next_part()?);
        let copied = copied.iter().map(|name| part.find(name.as_ref())).collect::<Result<Vec<_>>>()?;
        let mut predictions = self.predict_part(&part, &mut parser)?;

        let mut writer = csv::Writer::from_writer(out);
        let probabilities = self.schema().classes().iter().map(|class| format!("probability_{}", class.name));
        let names = copied.iter().map(|&column| inert(&part.names()[column]).into_owned());
        writer.write_record(names.chain(["prediction".into()]).chain(probabilities)).map_err(unwritten)?;
        while !part.is_empty() {
            for (row, prediction) in predictions.iter().enumerate() {
                let ids = copied.iter().map(|&column| inert(trim(part.columns[column].text(row))));
                let predicted = prediction.label.map_or_else(|| self.spelled(prediction.value).into(), inert);
                let probabilities =
                    prediction.probabilities.iter().map(|probability| format!("{probability:?}").into());
                let mut cells = ids.chain([predicted]).chain(probabilities);
                cells.try_for_each(|cell| writer.write_field(&*cell)).map_err(unwritten)?;
                writer.write_record(None::<&str>).map_err(unwritten)?;
            }
            writer.flush().map_err(Problem::Write)?;
            part = reader.next_part()?;
            predictions = self.predict_part(&part, &mut parser)?;
        }
        writer.flush().map_err(Problem::Write)?;
        Ok([reader.into_warnings(), parser.warnings.into()].concat())
    }

    /// Without the digits that are only the rounding of the networks.
    fn spelled(&self, number: f64) -> String {
        match self.output() {
            Output::Number { scale: scale @ 1e-9.., .. } => {
                format!("{number:.*}", (7.0 - scale.log10()).max(0.0) as usize)
            }
            _ => format!("{number:e}"),
        }
    }
}

fn unwritten(error: csv::Error) -> Error {
    Problem::Write(io_cause(error)).into()
}

/// The text in a form that no spreadsheet runs. Numbers and words such as `-1` and `+ve` stay as they are.
fn inert(text: &str) -> Cow<'_, str> {
    let Some(rest) = text.strip_prefix(['=', '+', '-', '@']) else { return text.into() };
    let is_reference = {
        let digits = rest.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
        (1..=3).contains(&(rest.len() - digits.len())) && digits.parse::<u32>().is_ok()
    };
    let has_digits = rest.contains(|letter: char| letter.is_ascii_digit());
    let is_wordy =
        |letter: char| letter.is_alphanumeric() || " _.".contains(letter) || (letter == '-' && !has_digits);
    let is_plain = number::read(text).is_some() || (rest.chars().all(is_wordy) && !is_reference);
    let is_only_signs = !rest.contains(char::is_alphanumeric);
    if is_only_signs || (is_plain && !text.starts_with('=')) {
        text.into()
    } else {
        format!("'{text}").into()
    }
}
