//! JavaScript's values in and out, by way of JSON.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = JSON)]
    fn parse(text: &str) -> JsValue;

    #[wasm_bindgen(js_namespace = JSON)]
    fn stringify(value: &JsValue) -> Option<String>;
}

#[wasm_bindgen]
pub fn analyse(files: &JsValue, draws_everything: Option<bool>) -> Result<JsValue, JsError> {
    let files = serde_json::from_str(&stringify(files).unwrap_or_default())
        .map_err(|_| JsError::new("the files must be an object that maps each path to its text"))?;
    Ok(parse(&crate::analyse(&files, draws_everything.unwrap_or_default())?.to_string()))
}
