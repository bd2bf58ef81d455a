//! Ctrl-Z, which must not stop a process while other writers wait for its lock on the ledger.

/// From now on, Ctrl-Z takes effect once no write is under way.
pub fn only_between_writes() {
    #[cfg(unix)]
    {
        use signal_hook::consts::SIGTSTP;
        use signal_hook::iterator::Signals;
        use signal_hook::low_level::emulate_default_handler;

        static ONCE: std::sync::Once = std::sync::Once::new();
        let listen = |mut signals: Signals| {
            for signal in &mut signals {
                let _ = conduct_ledger::between_writes(|| emulate_default_handler(signal));
            }
        };
        // If this cannot be had, Ctrl-Z works as it does for any program.
        ONCE.call_once(|| {
            if let Ok(signals) = Signals::new([SIGTSTP]) {
                std::thread::spawn(move || listen(signals));
            }
        });
    }
}
