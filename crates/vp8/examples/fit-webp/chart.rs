//! Draws bytes against score, and bytes against time, for both encoders.

use std::path::Path;

use trimsail_fit::{Codec, Metric, Point, Sample, mean, mean_log_ratio, seconds};
use trimsail_vp8::Tuning;

use crate::{Vp8, libwebp};

const SIDES: [(&str, &str, &[u8]); 2] =
    [("libwebp", "#777", &[0, 2, 4, 6]), ("trimsail", "#0b6bcb", &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9])];
const WIDTH: f64 = 340.0;
const HEIGHT: f64 = 250.0;

/// A labelled point.
type Dot = (f64, f64, u8);

struct Axis {
    title: &'static str,
    ticks: &'static [f64],
    is_logarithmic: bool,
}

impl Axis {
    fn share(&self, value: f64) -> f64 {
        let [value, low, high] = [value, self.ticks[0], self.ticks[self.ticks.len() - 1]]
            .map(|x| if self.is_logarithmic { x.ln() } else { x });
        (value - low) / (high - low)
    }
}

pub fn draw(samples: &[Sample], tuning: &Tuning, out: &Path) -> std::io::Result<()> {
    let frame = |side: usize, sample: &Sample, quality, effort| match side {
        0 => libwebp::encode(sample.width, sample.height, &sample.rgb, quality, effort),
        _ => Vp8::encode(sample, tuning, quality, effort),
    };
    let curves = |side, effort| -> Vec<[Point; 4]> {
        samples
            .iter()
            .map(|sample| Vp8::QUALITIES.map(|quality| Vp8::judge(sample, &frame(side, sample, quality, effort))))
            .collect()
    };
    let pixels = |sample: &Sample| (sample.width * sample.height) as f64;
    let peer = curves(0, 4);
    let (mut by_score, mut by_time) = ([vec![], vec![]], [vec![], vec![]]);
    for (side, (name, _, efforts)) in SIDES.into_iter().enumerate() {
        for &effort in efforts {
            let curves = curves(side, effort);
            let ratio =
                mean(curves.iter().zip(&peer).map(|(ours, peer)| mean_log_ratio(ours, peer, Metric::Ssimulacra2)))
                    .exp();
            let time = seconds(|| samples.iter().for_each(|sample| drop(frame(side, sample, 80.0, effort))));
            let time = time * 1e9 / samples.iter().map(pixels).sum::<f64>();
            println!("{name:8} effort {effort}: {ratio:.3} of the bytes, {time:.1} ms a megapixel");
            by_time[side].push((time, ratio, effort));
            let dot = |rung: usize| {
                let bits =
                    samples.iter().zip(&curves).map(|(sample, curve)| (curve[rung].bytes * 8.0 / pixels(sample)).ln());
                (mean(curves.iter().map(|curve| curve[rung].scores[0])), mean(bits).exp(), Vp8::QUALITIES[rung] as u8)
            };
            if effort == 4 {
                by_score[side] = (0..Vp8::QUALITIES.len()).map(dot).collect();
            }
        }
    }
    let axis = |title, ticks, is_logarithmic| Axis { title, ticks, is_logarithmic };
    let panels = [
        panel(
            60.0,
            "Qualities, at effort 4",
            &by_score,
            [
                axis("Mean SSIMULACRA2 score", &[55.0, 60.0, 65.0, 70.0, 75.0, 80.0, 85.0, 90.0], false),
                axis("Bits a pixel", &[0.0, 0.5, 1.0, 1.5, 2.0], false),
            ],
        ),
        panel(
            490.0,
            "Efforts",
            &by_time,
            [
                axis("Milliseconds a megapixel, one core", &[10.0, 30.0, 100.0, 300.0, 1000.0], true),
                axis("Bytes at equal score", &[0.6, 0.8, 1.0, 1.2, 1.4], false),
            ],
        ),
    ];
    let svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 860 340' font-family='sans-serif' font-size='12' text-anchor='middle'>\n\
         <title>trimsail's WebP encoder beside libwebp</title>\n<rect width='860' height='340' fill='#fff'/>\n{}\n</svg>\n",
        panels.join("\n")
    );
    std::fs::write(out.join("webp-encoder.svg"), svg)
}

fn panel(left: f64, title: &str, lines: &[Vec<Dot>; 2], [across, up]: [Axis; 2]) -> String {
    let (x, y) = (|value| across.share(value) * WIDTH, |value| (1.0 - up.share(value)) * HEIGHT);
    let mut parts = vec![
        format!("<g transform='translate({left} 40)'>"),
        format!("<text x='{}' y='-18' font-size='14' font-weight='bold'>{title}</text>", WIDTH / 2.0),
        format!("<text x='{}' y='{}'>{}</text>", WIDTH / 2.0, HEIGHT + 38.0, across.title),
        format!("<text transform='translate(-40 {}) rotate(-90)'>{}</text>", HEIGHT / 2.0, up.title),
    ];
    for &tick in across.ticks {
        parts.push(format!(
            "<path d='M{0:.1} 0V{HEIGHT}' stroke='#eee'/><text x='{0:.1}' y='{1}'>{tick}</text>",
            x(tick),
            HEIGHT + 18.0
        ));
    }
    for &tick in up.ticks {
        parts.push(format!(
            "<path d='M0 {0:.1}H{WIDTH}' stroke='#eee'/><text x='-18' y='{0:.1}' dy='4'>{tick:.1}</text>",
            y(tick)
        ));
    }
    for (row, ((name, colour, _), dots)) in (1..).zip(SIDES.into_iter().zip(lines)) {
        let points: Vec<_> = dots.iter().map(|dot| format!("{:.1},{:.1}", x(dot.0), y(dot.1))).collect();
        parts.push(format!(
            "<g fill='{colour}'><text x='8' y='{}' text-anchor='start' font-weight='bold'>{name}</text>",
            row * 18
        ));
        parts.push(format!("<polyline points='{}' fill='none' stroke='{colour}' stroke-width='2'/>", points.join(" ")));
        for &(a, b, label) in dots {
            parts.push(format!("<circle cx='{0:.1}' cy='{1:.1}' r='3'/><text x='{0:.1}' y='{1:.1}' dy='-8' font-size='10'>{label}</text>", x(a), y(b)));
        }
        parts.push("</g>".into());
    }
    parts.join("\n") + "</g>"
}
