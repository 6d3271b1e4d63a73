//! Colours, colour maps and palettes.

/// An sRGB colour.
///
/// ```
/// use gradflow_plot::{Color, Line, Plot};
///
/// assert!(Plot::new(Line::series([1, 2]).color(Color::rgb(0, 128, 128))).to_svg()?.contains("#008080"));
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Color {
    pub(crate) rgb: [u8; 3],
    pub(crate) alpha: u8,
}

#[allow(missing_docs, reason = "the names say it all")]
impl Color {
    pub const BLACK: Self = Self::rgb(0, 0, 0);
    pub const WHITE: Self = Self::rgb(255, 255, 255);
    pub const GREY: Self = Self::rgb(127, 127, 127);
    pub const RED: Self = Self::rgb(222, 45, 38);
    pub const ORANGE: Self = Self::rgb(255, 127, 14);
    pub const YELLOW: Self = Self::rgb(240, 200, 8);
    pub const GREEN: Self = Self::rgb(44, 160, 44);
    pub const BLUE: Self = Self::rgb(33, 102, 212);
    pub const PURPLE: Self = Self::rgb(148, 103, 189);
}

impl Color {
    pub(crate) const INK: Self = Self::rgb(34, 34, 34);
    pub(crate) const FRAME: Self = Self::rgb(85, 85, 85);
    pub(crate) const GUIDE: Self = Self::rgb(232, 232, 232);
    pub(crate) const CLEAR: Self = Self { alpha: 0, ..Self::WHITE };

    /// The colour with these red, green and blue levels.
    pub const fn rgb(red: u8, green: u8, blue: u8) -> Self {
        Self { rgb: [red, green, blue], alpha: 255 }
    }

    pub(crate) fn with_opacity(self, opacity: f64) -> Self {
        Self { alpha: (opacity * 255.0 + 0.5) as u8, ..self }
    }

    pub(crate) fn opacity(self) -> f64 {
        f64::from(self.alpha) / 255.0
    }

    /// A text colour that can be read on this background.
    pub(crate) fn contrasting(self) -> Self {
        let [red, green, blue] = self.rgb.map(f64::from);
        if 0.299 * red + 0.587 * green + 0.114 * blue < 135.0 { Self::WHITE } else { Self::INK }
    }

    fn from_colorous(color: colorous::Color) -> Self {
        Self::rgb(color.r, color.g, color.b)
    }
}

/// A continuous scale of colours, from low values to high.
///
/// ```
/// use gradflow_plot::{Color, Colormap};
///
/// assert_eq!(Colormap::Grey.at(1.0), Color::WHITE);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Colormap {
    /// Purple through green to yellow, perceptually even.
    #[default]
    Viridis,
    /// Black through red to pale yellow, perceptually even.
    Inferno,
    /// Red through yellow to violet.
    Spectral,
    /// Blue through white to red, for values on either side of a midpoint.
    BlueRed,
    /// White to blue.
    Blues,
    /// Black to white.
    Grey,
    /// White to black, like ink on paper.
    InvertedGrey,
    /// Blue through every hue to red, for telling many levels apart.
    Turbo,
}

impl Colormap {
    /// The colour at `fraction` of the way along, which is clamped to 0..=1. NaN gives the lowest colour.
    pub fn at(self, fraction: f64) -> Color {
        let fraction = if fraction.is_nan() { 0.0 } else { fraction.clamp(0.0, 1.0) };
        let sample = |gradient: colorous::Gradient, at| Color::from_colorous(gradient.eval_continuous(at));
        let grey = |level: f64| Color { rgb: [(level * 255.0 + 0.5) as u8; 3], alpha: 255 };
        match self {
            Self::Viridis => sample(colorous::VIRIDIS, fraction),
            Self::Inferno => sample(colorous::INFERNO, fraction),
            Self::Spectral => sample(colorous::SPECTRAL, fraction),
            Self::BlueRed => sample(colorous::RED_BLUE, 1.0 - fraction),
            Self::Blues => sample(colorous::BLUES, fraction),
            Self::Grey => grey(fraction),
            Self::InvertedGrey => grey(1.0 - fraction),
            Self::Turbo => sample(colorous::TURBO, fraction),
        }
    }
}

/// The colours of classes, lines and bars. Made from a list of [`Color`]s or from a [`Colormap`].
///
/// ```
/// use gradflow_plot::{Color, Colormap, scatter};
///
/// let plot = scatter([[0, 1], [2, 3]], [0, 1]);
/// assert_ne!(plot.clone().palette([Color::RED, Color::BLUE]).to_svg()?, plot.palette(Colormap::Spectral).to_svg()?);
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Palette {
    /// Blue, orange, green and seven more; past ten classes, colours spread over [`Colormap::Turbo`].
    #[default]
    Standard,
    /// These colours in order. Every class needs its own; lines and bars repeat them.
    Colors(Vec<Color>),
    /// Classes spread evenly from a tenth of the way along the map to nine tenths.
    /// Lines and bars keep the standard colours.
    Spread(Colormap),
}

impl Palette {
    /// `None` when a list of colours is too short.
    pub(crate) fn class(&self, slot: usize, slots: usize) -> Option<Color> {
        // The very ends of a map are too dark or too pale to tell apart as small dots.
        let fraction = 0.1 + 0.8 * slot as f64 / (slots.max(2) - 1) as f64;
        match self {
            Self::Standard if slots <= colorous::CATEGORY10.len() => Some(self.series(slot)),
            Self::Standard => Some(Colormap::Turbo.at(fraction)),
            Self::Colors(colors) => colors.get(slot).copied(),
            Self::Spread(map) => Some(map.at(fraction)),
        }
    }

    pub(crate) fn series(&self, index: usize) -> Color {
        match self {
            Self::Colors(colors) if !colors.is_empty() => colors[index % colors.len()],
            _ => Color::from_colorous(colorous::CATEGORY10[index % colorous::CATEGORY10.len()]),
        }
    }
}

impl From<Colormap> for Palette {
    fn from(map: Colormap) -> Self {
        Self::Spread(map)
    }
}

impl From<Vec<Color>> for Palette {
    fn from(colors: Vec<Color>) -> Self {
        Self::Colors(colors)
    }
}

impl From<&[Color]> for Palette {
    fn from(colors: &[Color]) -> Self {
        Self::Colors(colors.into())
    }
}

impl<const N: usize> From<[Color; N]> for Palette {
    fn from(colors: [Color; N]) -> Self {
        Self::Colors(colors.into())
    }
}
