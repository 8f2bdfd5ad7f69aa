//! Which IV protects an APDU that carries none.

/// The two readings of which logon IV stays in force during a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IvRule {
    /// The IV that the *receiver* of the APDU sent at logon, as in the standard's examples.
    Receiver,
    /// The IV that the *sender* of the APDU sent at logon, as Elster's MeteringSDK does.
    Sender,
}

/// One side's record of the IVs exchanged at logon, and of the rule that the peer follows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Session {
    own_iv: u32,
    peer_iv: u32,
    rule: Option<IvRule>,
}

impl Session {
    /// A session in which this side sent `own_iv` at logon and the other side `peer_iv`.
    ///
    /// Both rules are tried until an APDU without an IV opens. From then on, only the rule that
    /// opened it is used, in both directions. Until then, sealing follows [`IvRule::Receiver`].
    pub fn new(own_iv: u32, peer_iv: u32) -> Self {
        Self {
            own_iv,
            peer_iv,
            rule: None,
        }
    }

    /// Fixes the rule, for a peer whose habit is known.
    #[must_use]
    pub fn with_rule(mut self, rule: IvRule) -> Self {
        self.rule = Some(rule);
        self
    }

    /// The rule in force, once it is known. If both IVs are the same, no APDU can reveal it.
    pub fn rule(&self) -> Option<IvRule> {
        self.rule
    }

    pub(super) fn sending_iv(&self) -> u32 {
        match self.rule.unwrap_or(IvRule::Receiver) {
            IvRule::Receiver => self.peer_iv,
            IvRule::Sender => self.own_iv,
        }
    }

    /// Calls `open` with each IV that the peer may have used, and remembers the one that worked.
    ///
    /// A failure changes nothing, so a forged APDU cannot pin the wrong rule.
    pub(super) fn receive<T, E>(&mut self, open: impl Fn(u32) -> Result<T, E>) -> Result<T, E> {
        let (opened, rule) = match self.rule {
            Some(IvRule::Receiver) => return open(self.own_iv),
            Some(IvRule::Sender) => return open(self.peer_iv),
            None if self.own_iv == self.peer_iv => return open(self.own_iv),
            None => match open(self.own_iv) {
                Ok(opened) => (opened, IvRule::Receiver),
                Err(_) => (open(self.peer_iv)?, IvRule::Sender),
            },
        };
        self.rule = Some(rule);
        Ok(opened)
    }
}
