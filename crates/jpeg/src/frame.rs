//! A picture as quantised levels, and the segments that describe it (ITU-T T.81, annex B).

/// The raster position of each place in the scan.
pub const ZIGZAG: [u8; 64] = {
    let (mut order, mut place, mut diagonal) = ([0; 64], 0, 0);
    while diagonal < 15 {
        let mut step = 0;
        while step <= diagonal {
            let row = if diagonal % 2 == 1 { step } else { diagonal - step };
            if row < 8 && diagonal - row < 8 {
                order[place] = 8 * row + diagonal - row;
                place += 1;
            }
            step += 1;
        }
        diagonal += 1;
    }
    order
};

pub mod marker {
    pub const SEQUENTIAL: u8 = 0xc0;
    pub const PROGRESSIVE: u8 = 0xc2;
    pub const HUFFMAN_TABLES: u8 = 0xc4;
    pub const FIRST_RESTART: u8 = 0xd0;
    pub const START_OF_IMAGE: u8 = 0xd8;
    pub const END_OF_IMAGE: u8 = 0xd9;
    pub const START_OF_SCAN: u8 = 0xda;
    pub const QUANTISATION_TABLES: u8 = 0xdb;
    pub const RESTART_INTERVAL: u8 = 0xdd;
    pub const JFIF: u8 = 0xe0;
    pub const ADOBE: u8 = 0xee;
    pub const COMMENT: u8 = 0xfe;
}

pub fn push_segment(file: &mut Vec<u8>, marker: u8, payload: &[u8]) {
    file.extend([0xff, marker]);
    file.extend((payload.len() as u16 + 2).to_be_bytes());
    file.extend_from_slice(payload);
}

#[derive(Clone, Copy)]
pub struct Block {
    /// A bit for each place in the scan, after the first, whose level is not zero.
    pub places: u64,
    /// Where those levels start among the plane's.
    pub start: u32,
    pub dc: i16,
}

/// Most levels are zero, so only the others are kept.
#[derive(Default)]
pub struct SparsePlane {
    /// Whole MCUs' worth, in raster order.
    pub blocks: Vec<Block>,
    pub levels: Vec<i16>,
}

impl SparsePlane {
    /// The places from `first` to `last` in which `block` has levels, and the levels from the first of those on.
    #[inline(always)]
    pub fn band(&self, block: &Block, first: u8, last: u8) -> (u64, &[i16]) {
        let before = (block.places & !(u64::MAX << first)).count_ones();
        (block.places & u64::MAX << first & u64::MAX >> (63 - last), &self.levels[(block.start + before) as usize..])
    }
}

pub struct Component {
    pub id: u8,
    /// Its blocks in an MCU, across and down.
    pub sampling: [usize; 2],
    pub table: u8,
    pub plane: SparsePlane,
}

pub struct Frame {
    pub size: [u16; 2],
    /// Steps in raster order.
    pub tables: Vec<[u16; 64]>,
    pub components: Vec<Component>,
}

impl Frame {
    fn most_sampling(&self, axis: usize) -> usize {
        self.components.iter().map(|component| component.sampling[axis]).max().unwrap_or(1)
    }

    /// Across and down.
    pub fn mcus(&self) -> [usize; 2] {
        [0, 1].map(|axis| usize::from(self.size[axis]).div_ceil(8 * self.most_sampling(axis)))
    }

    /// The rows of blocks that a scan of `component` alone holds: none that only fill up an MCU.
    pub fn rows<'a>(&self, component: &'a Component) -> impl Iterator<Item = &'a [Block]> {
        let [across, down] = [0, 1].map(|axis| {
            (usize::from(self.size[axis]) * component.sampling[axis]).div_ceil(8 * self.most_sampling(axis))
        });
        let rows = component.plane.blocks.chunks(self.mcus()[0] * component.sampling[0]);
        rows.take(down).map(move |row| &row[..across])
    }

    /// Writes the quantisation tables, and the frame's header under `kind`.
    pub fn write_header(&self, kind: u8, file: &mut Vec<u8>) {
        let mut tables = Vec::new();
        for (index, steps) in self.tables.iter().enumerate() {
            let is_wide = steps.iter().any(|&step| step > 255);
            tables.push(u8::from(is_wide) << 4 | index as u8);
            for step in ZIGZAG.map(|raster| steps[usize::from(raster)]) {
                tables.extend(&step.to_be_bytes()[usize::from(!is_wide)..]);
            }
        }
        push_segment(file, marker::QUANTISATION_TABLES, &tables);

        let [width, height] = self.size.map(u16::to_be_bytes);
        let mut header = [&[8][..], &height, &width, &[self.components.len() as u8]].concat();
        for Component { id, sampling: [across, down], table, .. } in &self.components {
            header.extend([*id, (across << 4 | down) as u8, *table]);
        }
        push_segment(file, kind, &header);
    }
}
