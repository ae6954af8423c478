//! Joining macOS libraries into one universal file, as Apple's `lipo` does.

use anyhow::{Context, Result};

const MAGIC: u32 = 0xcafe_babe;
/// Each library starts on a page of Apple's arm64 processors.
const PAGE_BITS: u32 = 14;

/// A header that lists each library's processor and place, and then the libraries.
pub fn join(libraries: &[Vec<u8>]) -> Result<Vec<u8>> {
    let mut header = vec![MAGIC, libraries.len().try_into()?];
    let mut file = vec![0; 1 << PAGE_BITS];
    for library in libraries {
        let word = |at: usize| {
            let bytes = library.get(at..).and_then(<[u8]>::first_chunk);
            Ok::<_, anyhow::Error>(u32::from_le_bytes(*bytes.context("no Mach-O file")?))
        };
        let (processor, variant) = (word(4)?, word(8)?);
        file.resize(file.len().next_multiple_of(1 << PAGE_BITS), 0);
        let (offset, size) = (file.len().try_into()?, library.len().try_into()?);
        header.extend([processor, variant, offset, size, PAGE_BITS]);
        file.extend(library);
    }
    let header: Vec<u8> = header.into_iter().flat_map(u32::to_be_bytes).collect();
    file[..header.len()].copy_from_slice(&header);
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_header_leads_to_each_library() {
        let libraries = [vec![1; 20_000], vec![2; 12]];
        let file = join(&libraries).unwrap();
        let word = |at: usize| u32::from_be_bytes(*file[at * 4..].first_chunk().unwrap()) as usize;
        assert_eq!([word(0), word(1)], [0xcafe_babe, 2]);
        for (index, library) in libraries.iter().enumerate() {
            let [processor, _, offset, size] = [2, 3, 4, 5].map(|at| word(at + 5 * index));
            assert_eq!(processor, 0x0101_0101 * (index + 1));
            assert_eq!(offset % 16_384, 0);
            assert_eq!(&file[offset..offset + size], library);
        }
        assert!(join(&[vec![0; 11]]).is_err());
    }
}
