//! These run in the binary's own test program, where every allocation goes through the allocator.

use std::collections::HashSet;
use std::hint::black_box;
use std::sync::mpsc;
use std::thread;

#[test]
fn blocks_keep_their_bytes_through_every_size() {
    let churn = |seed: usize| {
        let mut blocks = vec![Vec::new(); 251];
        for turn in 0..20_000_usize {
            let random = (turn + seed).wrapping_mul(0x9e37_79b9) >> 7;
            let (mark, most) = (random % 251, [40, 1100, 1100, 70_000][turn % 4]);
            let size = if turn % 4999 == 0 { 9 << 20 } else { random / 251 % most };
            let block: &mut Vec<u8> = &mut blocks[mark];
            assert!(*block == vec![mark as u8; block.len()]);
            block.truncate(size);
            block.extend_from_slice(&vec![mark as u8; size - block.len()]);
            block.shrink_to_fit();
        }
    };
    thread::scope(|scope| (0..3).for_each(|seed| _ = scope.spawn(move || churn(seed << 20))));
}

#[test]
fn blocks_are_aligned() {
    #[repr(align(64))]
    struct Line(u8);
    let lines: Vec<_> = (0..100).map(|index| Box::new(Line(index))).collect();
    assert!(
        lines.iter().zip(0..).all(|(line, index)| (&raw const **line).addr() % 64 == 0 && line.0 == index)
    );
}

#[test]
fn blocks_that_another_thread_frees_are_used_again() {
    let (sender, receiver) = mpsc::sync_channel(16);
    thread::spawn(move || (0..50_000).try_for_each(|_| sender.send(Box::new([0_u8; 700]))));
    let places: HashSet<_> = receiver.into_iter().map(|block| block.as_ptr().addr()).collect();
    assert!(places.len() < 5000, "{}", places.len());
}

#[test]
fn a_thread_that_needs_one_free_block_leaves_the_rest() {
    let places = || {
        let blocks: Vec<_> = (0..5000).map(|_| Box::new([0_u8; 600])).collect();
        HashSet::<_>::from_iter(blocks.iter().map(|block| block.as_ptr().addr()))
    };
    let freed = thread::spawn(places).join().unwrap();
    let _one = black_box(Box::new([0_u8; 600]));
    let used_again = thread::spawn(places).join().unwrap().intersection(&freed).count();
    assert!(used_again > 2500, "{used_again}");
}

#[test]
fn blocks_of_a_thread_that_has_ended_are_used_again() {
    let place = |_| {
        thread::spawn(|| {
            let block = black_box(Box::new([0_u8; 900]));
            block.as_ptr().addr()
        })
        .join()
        .unwrap()
    };
    let places: HashSet<_> = (0..1000).map(place).collect();
    assert!(places.len() < 500, "{}", places.len());
}
