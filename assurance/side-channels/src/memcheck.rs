//! Tells Valgrind's memcheck which bytes are secret.
//!
//! Memcheck follows undefined bits through a computation, and reports each branch and address that
//! depends on one. So a secret is marked as undefined, and what may be known as defined again.
//!
//! `check` also compiles this file alone, as the crate `memcheck`, for the libraries' hooks. It
//! therefore has no state and no dependencies.

#![allow(unsafe_code)]

// The numbers of Valgrind's client requests.
const RUNNING_ON_VALGRIND: usize = 0x1001;
const COUNT_ERRORS: usize = 0x1201;
const MAKE_MEM_UNDEFINED: usize = 0x4d43_0001;
const MAKE_MEM_DEFINED: usize = 0x4d43_0002;
const GET_VBITS: usize = 0x4d43_0008;

/// Whether Valgrind runs this program, and can be talked to.
pub fn is_running() -> bool {
    request(RUNNING_ON_VALGRIND, [0; 3]) != 0
}

/// How many reports Valgrind has made, with repeats.
pub fn reports() -> usize {
    request(COUNT_ERRORS, [0; 3])
}

/// Marks `bytes` as secret.
pub fn classify(bytes: &mut [u8]) {
    let address = bytes.as_mut_ptr().expose_provenance();
    request(MAKE_MEM_UNDEFINED, [address, bytes.len(), 0]);
}

/// The same value, as a public one. What it points to stays as it was.
#[inline(always)]
pub fn declassify<T>(mut value: T) -> T {
    let address = (&raw mut value).expose_provenance();
    request(MAKE_MEM_DEFINED, [address, size_of::<T>(), 0]);
    value
}

/// Marks the memory of `value` as public.
#[inline(always)]
pub fn declassify_in_place<T: ?Sized>(value: &T) {
    let address = std::ptr::from_ref(value).expose_provenance();
    request(MAKE_MEM_DEFINED, [address, size_of_val(value), 0]);
}

/// How many of `bytes` have a secret bit.
pub fn secret_bytes(bytes: &[u8]) -> usize {
    let mut undefined = vec![0_u8; bytes.len()];
    let from = bytes.as_ptr().expose_provenance();
    let to = undefined.as_mut_ptr().expose_provenance();
    request(GET_VBITS, [from, to, bytes.len()]);
    undefined.iter().filter(|&&bits| bits != 0).count()
}

/// Makes a client request. Without Valgrind, nothing happens and the answer is zero.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn request(number: usize, [a, b, c]: [usize; 3]) -> usize {
    let block = [number, a, b, c, 0, 0];
    let mut answer = 0;
    // SAFETY: the rotations add up to two whole turns and the exchange is of a register with
    // itself, so a processor changes only the flags. Valgrind recognises the sequence, reads
    // `block` and answers in rdx. Only GET_VBITS writes memory, into its caller's buffer.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3",
            "rol rdi, 13",
            "rol rdi, 61",
            "rol rdi, 51",
            "xchg rbx, rbx",
            in("rax") block.as_ptr(),
            inout("rdx") answer,
            options(nostack),
        );
    }
    answer
}

#[cfg(not(target_arch = "x86_64"))]
fn request(_: usize, _: [usize; 3]) -> usize {
    0
}
