//! Writes `results.json` and `index.html`.

use std::fmt::{self, Write};
use std::path::Path;

use anyhow::Result;

use super::Outcome;
use super::trial::COMPARISON;

pub fn write(folder: &Path, seed: u64, outcomes: &[Outcome]) -> Result<()> {
    #[derive(serde::Serialize)]
    struct Row {
        run: &'static str,
        passed: bool,
        seconds: f64,
    }
    let row =
        |outcome: &Outcome| Row { run: outcome.run.name, passed: outcome.passed(), seconds: outcome.seconds };
    let rows: Vec<Row> = outcomes.iter().map(row).collect();
    std::fs::write(folder.join("results.json"), serde_json::to_string_pretty(&rows)? + "\n")?;
    Ok(std::fs::write(folder.join("index.html"), page(seed, outcomes)?)?)
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn badge(passed: bool) -> &'static str {
    if passed { r#"<span class="pass">pass</span>"# } else { r#"<span class="fail">FAIL</span>"# }
}

fn page(seed: u64, outcomes: &[Outcome]) -> Result<String, fmt::Error> {
    let passed = outcomes.iter().filter(|outcome| outcome.passed()).count();
    let seconds: f64 = outcomes.iter().map(|outcome| outcome.seconds).sum();
    let mut html = format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>gradflow: the tutorials reproduced</title>
<style>{style}</style>
<h1>The tutorials, reproduced by gradflow</h1>
<p><b>{passed} of {count} runs passed</b> in {seconds:.1} s, with seed {seed}. <i>Published</i> values are those that a
tutorial printed. A <i>replay</i> starts from the same weights as a recorded TensorFlow run.</p>
<table class="summary"><tr><th>run<th>shows<th>result<th>seconds
"#,
        style = include_str!("report.css"),
        count = outcomes.len(),
    );
    for outcome @ Outcome { run, seconds, .. } in outcomes {
        let (name, about, result) = (run.name, run.about, badge(outcome.passed()));
        writeln!(html, r##"<tr><td><a href="#{name}">{name}</a><td>{about}<td>{result}<td>{seconds:.2}"##)?;
    }
    html += "</table>\n";
    outcomes.iter().try_for_each(|outcome| section(&mut html, outcome))?;
    Ok(html + "</html>\n")
}

fn section(html: &mut String, outcome: &Outcome) -> fmt::Result {
    let (name, about, result) = (outcome.run.name, outcome.run.about, badge(outcome.passed()));
    writeln!(html, r#"<section id="{name}"><h2>{name} {result}</h2>"#)?;
    writeln!(html, "<p>{about}. <code>cargo run --release --example {name}</code></p>")?;
    if let Some(error) = &outcome.error {
        writeln!(html, r#"<pre class="fail">{}</pre>"#, escaped(error))?;
    }
    html.push_str(r#"<table class="checks"><tr><th>check<th>gradflow<th>required<th>"#);
    for check in &outcome.checks {
        let [what, measured, required] =
            [&check.what, &check.measured, &check.required].map(|text| escaped(text));
        writeln!(html, "<tr><td>{what}<td>{measured}<td>{required}<td>{}", badge(check.passed))?;
    }
    html.push_str(r#"</table><div class="figures">"#);
    let mut figures: Vec<_> =
        outcome.files.iter().filter(|file| file.ends_with(".png") || file.ends_with(".gif")).collect();
    figures.sort_by_key(|&file| file != COMPARISON);
    for file in figures {
        let (path, class) =
            (format!("{name}/{}", escaped(file)), if file == COMPARISON { "comparison" } else { "figure" });
        writeln!(html, r#"<a class="{class}" href="{path}"><img src="{path}" alt="{path}"></a>"#)?;
    }
    writeln!(
        html,
        "</div><details><summary>log.txt</summary><pre>{}</pre></details></section>",
        escaped(&outcome.log)
    )
}
