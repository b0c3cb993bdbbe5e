//! The `ruleng` command.

fn main() -> std::process::ExitCode {
    ruleng::main()
}
