use super::Draw;
use crate::{
    Color, Data, Error, Result, data,
    error::{Deferred, valid_thickness},
    layout::{legend::Swatch, panel::Panel, survey::Survey},
    render::{Pen, geometry::Point},
};

/// A line through points, or right across the axes. It breaks at a value that cannot be drawn, such as NaN.
///
/// ```
/// use gradflow_plot::{Line, Plot};
///
/// let plot = Plot::new(Line::series([0.6, 0.8, 0.9]).label("accuracy").markers())
///     .layer(Line::horizontal(0.5).label("chance"));
/// assert!(plot.to_svg()?.contains("chance"));
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Line {
    course: Course,
    label: String,
    color: Option<Color>,
    width: f64,
    dashed: bool,
    markers: bool,
    error: Deferred,
}

#[derive(Clone, Debug)]
enum Course {
    Through(Vec<[f64; 2]>),
    Horizontal(f64),
    Vertical(f64),
}

impl Line {
    /// A line through each x and y in turn.
    pub fn new<K, L>(xs: impl Data<K>, ys: impl Data<L>) -> Self {
        Self::through(data::zip_points(xs, ys))
    }

    /// A line through the values at x = 1, 2, 3 and so on, such as a loss after each epoch.
    pub fn series<K>(values: impl Data<K>) -> Self {
        let numbered = |values: Vec<f64>| (1u64..).zip(values).map(|(x, y)| [x as f64, y]).collect();
        Self::through(data::vector("series", values).map(numbered))
    }

    /// A dashed grey reference line across the axes at this height.
    pub fn horizontal(y: f64) -> Self {
        Self::reference(Course::Horizontal(y), y)
    }

    /// A dashed grey reference line up the axes at this x.
    pub fn vertical(x: f64) -> Self {
        Self::reference(Course::Vertical(x), x)
    }

    fn through(points: Result<Vec<[f64; 2]>>) -> Self {
        let mut error = Deferred::default();
        let course = Course::Through(error.take(points));
        Self { course, label: String::new(), color: None, width: 2.0, dashed: false, markers: false, error }
    }

    fn reference(course: Course, at: f64) -> Self {
        let checked =
            at.is_finite().then(Vec::new).ok_or(Error::setting("reference line's position", "finite", at));
        Self { course, ..Self::through(checked) }.color(Color::FRAME).width(1.25).dashed()
    }

    /// The name in the legend.
    pub fn label(self, label: impl ToString) -> Self {
        Self { label: label.to_string(), ..self }
    }

    /// The colour, in place of the palette's next.
    pub fn color(self, color: Color) -> Self {
        Self { color: Some(color), ..self }
    }

    /// The width in pixels; 2 by default.
    pub fn width(mut self, pixels: f64) -> Self {
        self.width = self.error.take(valid_thickness("line width", pixels));
        self
    }

    /// Draws the line in dashes.
    pub fn dashed(self) -> Self {
        Self { dashed: true, ..self }
    }

    /// Marks each point with a dot.
    pub fn markers(self) -> Self {
        Self { markers: true, ..self }
    }
}

impl Draw for Line {
    fn survey(&self, survey: &mut Survey) -> Result<()> {
        self.error.check()?;
        let [xs, ys] = match self.course {
            Course::Through(ref points) => survey.drawable(points),
            Course::Horizontal(y) => [vec![], vec![y]],
            Course::Vertical(x) => [vec![x], vec![]],
        };
        survey.x.add_lines(&xs);
        survey.y.add_lines(&ys);
        Ok(())
    }

    fn draw(&self, panel: &mut Panel) {
        let color = self.color.unwrap_or_else(|| panel.next_color());
        let pen = Pen { color, width: self.width, dashed: self.dashed };
        panel.key.add(Swatch::Line(pen), &self.label);
        let area = panel.area;
        let points: Vec<Option<Point>> = match self.course {
            Course::Through(ref points) => points.iter().map(|&point| panel.point(point)).collect(),
            Course::Horizontal(y) => {
                panel.y(y).map_or(vec![None], |y| vec![Some([area.left, y]), Some([area.right, y])])
            }
            Course::Vertical(x) => {
                panel.x(x).map_or(vec![None], |x| vec![Some([x, area.bottom]), Some([x, area.top])])
            }
        };
        panel.left_out += points.iter().filter(|point| point.is_none()).count();
        let mut dots = Vec::new();
        for run in points.split(Option::is_none) {
            let run: Vec<Point> = run.iter().flatten().copied().collect();
            // A run with no length would otherwise be invisible.
            if self.markers || run.iter().all(|point| *point == run[0]) {
                dots.extend(run.iter().map(|&point| (point, color)));
            }
            panel.line(&run, pen);
        }
        panel.dots(dots, self.width + 1.2);
    }
}
