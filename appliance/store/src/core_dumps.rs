//! A core dump would hold the keys, so no command leaves one.

use std::io;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

const NONE: Rlimit = Rlimit {
    current: Some(0),
    maximum: Some(0),
};

/// On Linux this also keeps other processes of the same user, such as a debugger, out of this one's
/// memory. Linux undoes that at each change of user, so call it again after one.
pub fn forbid() -> io::Result<()> {
    // A sandbox that has set the limit may refuse any call to set it.
    if getrlimit(Resource::Core) != NONE {
        setrlimit(Resource::Core, NONE)?;
    }
    // The kernel ignores the limit where dumps are piped to a program.
    #[cfg(target_os = "linux")]
    rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)?;
    Ok(())
}
