//! The cell's rules, on one thread and on several.

use std::thread;

use godot_cell::GdCell;

#[test]
fn one_thread_borrows_as_from_a_ref_cell() {
    let cell = GdCell::new(1);
    let (first, second) = (cell.borrow().unwrap(), cell.borrow().unwrap());
    assert!(cell.borrow_mut().is_err());
    drop((first, second));

    let mut exclusive = cell.borrow_mut().unwrap();
    *exclusive += 1;
    assert!(cell.borrow().is_err() && cell.borrow_mut().is_err());
    drop(exclusive);

    assert!(!cell.is_currently_bound());
    assert_eq!(*cell.borrow().unwrap(), 2);
}

#[test]
fn a_lent_borrow_can_be_borrowed_and_lent_again() {
    let cell = GdCell::new(1);
    let mut outer = cell.borrow_mut().unwrap();
    let loan = cell.make_inaccessible(&mut outer).unwrap();
    assert!(cell.is_currently_bound());
    {
        let mut inner = cell.borrow_mut().unwrap();
        let _loan = cell.make_inaccessible(&mut inner).unwrap();
        *cell.borrow_mut().unwrap() += 1;
    }
    drop(loan);
    assert_eq!(*outer, 2);
    assert!(cell.borrow().is_err());
}

#[test]
fn only_the_cells_own_borrow_can_be_lent() {
    let cell = GdCell::new(1);
    assert!(cell.make_inaccessible(&mut 1).is_err());
    let _exclusive = cell.borrow_mut().unwrap();
    assert!(cell.make_inaccessible(&mut 1).is_err());
}

#[test]
#[should_panic(expected = "outlived the loan")]
fn a_borrow_may_not_outlive_its_loan() {
    let cell = GdCell::new(1);
    let mut outer = cell.borrow_mut().unwrap();
    let loan = cell.make_inaccessible(&mut outer).unwrap();
    let _inner = cell.borrow().unwrap();
    drop(loan);
}

#[test]
fn a_lender_may_wait_for_a_thread_that_borrows() {
    let cell = GdCell::new(1);
    let mut exclusive = cell.borrow_mut().unwrap();
    let loan = cell.make_inaccessible(&mut exclusive).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| *cell.borrow_mut().unwrap() += 1);
    });
    drop(loan);
    assert_eq!(*exclusive, 2);
}

#[test]
fn threads_that_read_write_and_lend_lose_nothing() {
    const THREADS: u32 = 4;
    const ROUNDS: u32 = 20_000;
    let cell = GdCell::new(0);
    thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                for _ in 0..ROUNDS {
                    let seen = *cell.borrow().unwrap();
                    let mut exclusive = cell.borrow_mut().unwrap();
                    drop(cell.make_inaccessible(&mut exclusive).unwrap());
                    assert!(*exclusive >= seen);
                    *exclusive += 1;
                }
            });
        }
    });
    assert_eq!(*cell.borrow_mut().unwrap(), THREADS * ROUNDS);
}
