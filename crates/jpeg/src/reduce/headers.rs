//! The segments before the scan of a sequential JPEG (ITU-T T.81, B.2).

use crate::frame::marker;

pub struct Headers<'a> {
    pub width: usize,
    pub height: usize,
    pub components: [Component<'a>; 3],
    /// The MCUs from one restart marker to the next, or 0 where there are none.
    pub restart_interval: usize,
    /// The rest of the file, from its first coded bit.
    pub scan: &'a [u8],
}

pub struct Component<'a> {
    /// Its blocks in an MCU, across and down.
    pub sampling: [usize; 2],
    /// In zigzag order.
    pub steps: &'a [u8; 64],
    pub dc: CodeTable<'a>,
    pub ac: CodeTable<'a>,
}

/// A Huffman table as a file lists it.
#[derive(Clone, Copy)]
pub struct CodeTable<'a> {
    /// How many codes have each length, from 1 to 16.
    pub counts: &'a [u8; 16],
    pub symbols: &'a [u8],
}

#[derive(Default)]
struct Definitions<'a> {
    frame: &'a [u8],
    steps: [Option<&'a [u8; 64]>; 4],
    /// For DC, then for AC.
    codes: [[Option<CodeTable<'a>>; 4]; 2],
    restart_interval: usize,
}

/// `None` unless the file has eight bits a sample, and all of three components in one sequential scan.
pub fn read(file: &[u8]) -> Option<Headers<'_>> {
    let mut rest = file.strip_prefix(&[0xff, marker::START_OF_IMAGE])?;
    let mut known = Definitions::default();
    loop {
        let (&[0xff, kind, high, low], after) = rest.split_first_chunk()? else { return None };
        let length = usize::from(u16::from_be_bytes([high, low])).checked_sub(2)?;
        let payload;
        (payload, rest) = after.split_at_checked(length)?;
        match kind {
            marker::SEQUENTIAL => known.frame = payload,
            marker::QUANTISATION_TABLES => known.add_steps(payload)?,
            marker::HUFFMAN_TABLES => known.add_codes(payload)?,
            marker::RESTART_INTERVAL => known.restart_interval = u16::from_be_bytes(payload.try_into().ok()?).into(),
            marker::START_OF_SCAN => return known.for_scan(payload, rest),
            marker::JFIF..=marker::COMMENT => {}
            _ => return None,
        }
    }
}

impl<'a> Definitions<'a> {
    fn add_steps(&mut self, mut payload: &'a [u8]) -> Option<()> {
        while let Some((&id, rest)) = payload.split_first() {
            let steps;
            (steps, payload) = rest.split_first_chunk()?;
            // A table of 16-bit steps has an id of 16 or more.
            *self.steps.get_mut(usize::from(id))? = Some(steps);
        }
        Some(())
    }

    fn add_codes(&mut self, mut payload: &'a [u8]) -> Option<()> {
        while let Some((&id, rest)) = payload.split_first() {
            let (counts, rest) = rest.split_first_chunk()?;
            let symbols;
            (symbols, payload) = rest.split_at_checked(counts.iter().map(|&count| usize::from(count)).sum())?;
            let [class, index] = nibbles(id);
            *self.codes.get_mut(class)?.get_mut(index)? = Some(CodeTable { counts, symbols });
        }
        Some(())
    }

    fn for_scan(&self, header: &[u8], scan: &'a [u8]) -> Option<Headers<'a>> {
        let &[8, height_high, height_low, width_high, width_low, 3, ref planes @ ..] = self.frame else { return None };
        let [3, selectors @ .., 0, 63, 0] = header else { return None };
        let component = |index: usize| {
            let &[id, sampling, steps] = planes.as_chunks().0.get(index)?;
            let &[selected, codes] = selectors.as_chunks().0.get(index)?;
            let [dc, ac] = nibbles(codes);
            (selected == id).then_some(Component {
                sampling: nibbles(sampling),
                steps: (*self.steps.get(usize::from(steps))?)?,
                dc: (*self.codes[0].get(dc)?)?,
                ac: (*self.codes[1].get(ac)?)?,
            })
        };
        Some(Headers {
            width: u16::from_be_bytes([width_high, width_low]).into(),
            height: u16::from_be_bytes([height_high, height_low]).into(),
            components: [component(0)?, component(1)?, component(2)?],
            restart_interval: self.restart_interval,
            scan,
        })
    }
}

fn nibbles(byte: u8) -> [usize; 2] {
    [byte >> 4, byte & 15].map(usize::from)
}
