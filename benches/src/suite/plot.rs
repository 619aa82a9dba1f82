//! Draws time against size for Polar and ComplexMul: the generated kernel, the baseline and the roofline.

use std::path::Path;

use anyhow::Result;
use ogdsl::sim::Soc;
use plotters::prelude::*;

use super::format_count;
use super::headline::KernelPair;
use super::target::Comparison;

const SOC: Soc = Soc::Ascend910B4;
const POWERS: std::ops::RangeInclusive<i32> = 8..=26;

/// Writes the plot as SVG.
pub fn write_svg(path: &Path) -> Result<()> {
    let page = SVGBackend::new(path, (960, 400)).into_drawing_area();
    page.fill(&WHITE)?;
    for (panel, pair) in page.split_evenly((1, 2)).iter().zip(KernelPair::build_all()?) {
        let comparisons: Vec<_> = POWERS.map(|power| pair.compare_times(1 << power, SOC)).collect::<Result<_>>()?;
        let mut chart = ChartBuilder::on(panel)
            .caption(format!("{} on {SOC}, warm cache, modelled", pair.title), ("sans-serif", 20))
            .margin(14)
            .x_label_area_size(40)
            .y_label_area_size(56)
            .build_cartesian_2d(*POWERS.start()..*POWERS.end(), (0.9..4000.0).log_scale())?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .label_style(("sans-serif", 14))
            .x_desc("elements")
            .x_label_formatter(&|power| format_count(1 << power))
            .y_desc("modelled time, us")
            .y_label_formatter(&|time| format!("{time:.0}"))
            .draw()?;
        let mut draw_line = |label, color: RGBColor, time: fn(&Comparison) -> f64| {
            let style = color.stroke_width(2);
            chart.draw_series(LineSeries::new(POWERS.zip(comparisons.iter().map(time)), style)).map(|series| {
                series.label(label).legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
            })
        };
        draw_line("hand-written", RGBColor(213, 94, 0), |comparison| comparison.baseline_us)?;
        draw_line("ogdsl", RGBColor(0, 114, 178), |comparison| comparison.generated.time_us)?;
        draw_line("roofline", RGBColor(150, 150, 150), |comparison| comparison.generated.limit_us)?;
        let mut legend = chart.configure_series_labels();
        legend
            .position(SeriesLabelPosition::UpperLeft)
            .label_font(("sans-serif", 15))
            .background_style(WHITE)
            .draw()?;
    }
    Ok(page.present()?)
}
