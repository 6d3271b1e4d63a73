use super::Draw;
use crate::{
    Color, Data, Result, data,
    error::{Deferred, same_count, valid_opacity, valid_thickness},
    layout::{legend::Swatch, panel::Panel, survey::Survey},
};

/// Points, in one colour or coloured by class.
///
/// ```
/// use gradflow_plot::{Color, Plot, Scatter};
///
/// let train = Scatter::new([[0.0, 1.0], [1.0, 0.5], [2.0, 2.0]]).classes([0, 1, 1]);
/// let outlier = Scatter::xy([1.5], [3.0]).color(Color::BLACK).radius(6.0).label("outlier");
/// assert!(Plot::new(train).layer(outlier).to_svg()?.contains("outlier"));
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Scatter {
    points: Vec<[f64; 2]>,
    classes: Option<Vec<Option<i64>>>,
    color: Option<Color>,
    label: String,
    radius: Option<f64>,
    opacity: f64,
    error: Deferred,
}

impl Scatter {
    /// The rows of an `[n, 2]` array.
    pub fn new<K>(points: impl Data<K>) -> Self {
        Self::of(data::points(points))
    }

    /// Points from their x values and their y values.
    pub fn xy<K, L>(xs: impl Data<K>, ys: impl Data<L>) -> Self {
        Self::of(data::zip_points(xs, ys))
    }

    fn of(points: Result<Vec<[f64; 2]>>) -> Self {
        let mut error = Deferred::default();
        let points = error.take(points);
        Self { points, classes: None, color: None, label: String::new(), radius: None, opacity: 0.9, error }
    }

    /// Colours each point by its class: `n` whole numbers, or `[n, classes]` one-hot rows or scores.
    pub fn classes<K>(mut self, classes: impl Data<K>) -> Self {
        self.classes = Some(self.error.take(data::classes("classes", classes)));
        self
    }

    /// The colour of points that have no classes, in place of the palette's next.
    pub fn color(self, color: Color) -> Self {
        Self { color: Some(color), ..self }
    }

    /// The name in the legend of points that have no classes.
    pub fn label(self, label: impl ToString) -> Self {
        Self { label: label.to_string(), ..self }
    }

    /// The radius in pixels. By default it shrinks as the plot gets more crowded.
    pub fn radius(mut self, pixels: f64) -> Self {
        self.radius = Some(self.error.take(valid_thickness("radius", pixels)));
        self
    }

    /// From 0 (outlines alone) to 1; 0.9 by default.
    pub fn opacity(mut self, opacity: f64) -> Self {
        self.opacity = self.error.take(valid_opacity(opacity));
        self
    }
}

impl Draw for Scatter {
    fn survey(&self, survey: &mut Survey) -> Result<()> {
        self.error.check()?;
        if let Some(classes) = &self.classes {
            same_count("classes", classes.len(), "points", self.points.len())?;
            survey.add_classes(classes)?;
        }
        let [xs, ys] = survey.drawable(&self.points);
        survey.x.add_points(&xs);
        survey.y.add_points(&ys);
        Ok(())
    }

    fn draw(&self, panel: &mut Panel) {
        let colors: Vec<_> = match &self.classes {
            Some(classes) => {
                panel.dotted_classes.extend(classes.iter().flatten());
                classes.iter().map(|class| class.map(|class| panel.classes.color(class))).collect()
            }
            None => {
                let color = self.color.unwrap_or_else(|| panel.next_color());
                panel.key.add(Swatch::Dot(color), &self.label);
                vec![Some(color); self.points.len()]
            }
        };
        let dot = |(&point, color): (_, Option<Color>)| {
            Some((panel.point(point)?, color?.with_opacity(self.opacity)))
        };
        let dots: Vec<_> = self.points.iter().zip(colors).filter_map(dot).collect();
        panel.left_out += self.points.len() - dots.len();
        let room_each = panel.area.width() * panel.area.height() / dots.len().max(1) as f64;
        panel.dots(dots, self.radius.unwrap_or((0.75 * room_each.powf(0.25)).clamp(1.6, 4.2)));
    }
}
