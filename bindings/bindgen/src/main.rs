//! `conduct-bindgen MODULE FOLDER` is `wasm-bindgen --target web`, without that command's test
//! server. It builds in a fraction of the time, and the lockfile keeps it at the library's version.

use std::env;
use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = env::args_os().skip(1);
    let (module, folder) = args
        .next()
        .zip(args.next())
        .ok_or("give a module and a folder")?;
    Bindgen::new()
        .input_path(module)
        .out_name("native")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .reset_state_function(true)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(folder)?;
    Ok(())
}
