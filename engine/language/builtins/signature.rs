//! Reads the types in a built-in's signature. The rule parser could, but every run would wait for it.

use super::super::types::{Kind, NAMED, Signature, Type};
use super::Builtin;

impl Builtin {
    pub fn types(&self) -> Signature {
        let mut reader = Reader(&self.signature[self.name().len() + 1..]);
        let parameters = reader.until(')', |reader| {
            let name = reader.0.bytes().position(|byte| byte == b':').expect("a parameter has a name");
            reader.0 = &reader.0[name + ": ".len()..];
            reader.ty()
        });
        Signature { parameters, result: if reader.skip(" -> ") { reader.ty() } else { Kind::Nothing.into() } }
    }
}

/// What is left of a signature.
struct Reader(&'static str);

impl Reader {
    fn ty(&mut self) -> Type {
        let ty = if self.skip("[") {
            let parts = self.until(']', Self::ty);
            Type::of(if parts.len() == 1 { Kind::List } else { Kind::Map }, parts)
        } else if self.skip("(") {
            Type::of(Kind::Tuple, self.until(')', Self::ty))
        } else {
            let name;
            (name, self.0) = self.0.split_at(self.0.bytes().take_while(u8::is_ascii_alphabetic).count());
            match (name, name.as_bytes()) {
                ("code", _) => Type::from(Kind::Draft).list(),
                ("never", _) => Kind::Never.into(),
                (_, &[letter]) => Kind::Variable(letter.into()).into(),
                _ => {
                    let kind = &NAMED.iter().find(|named| named.0 == name).expect("signatures are tested").1;
                    Type::of(
                        kind.clone(),
                        if self.skip("<") { self.until('>', Self::ty) } else { Vec::new() },
                    )
                }
            }
        };
        if self.skip("?") { ty.optional() } else { ty }
    }

    fn until(&mut self, end: char, item: fn(&mut Self) -> Type) -> Vec<Type> {
        let mut items = Vec::new();
        while !self.0.starts_with(end) {
            items.push(item(self));
            _ = self.skip(", ") || self.skip(": ");
        }
        self.0 = &self.0[1..];
        items
    }

    #[inline(always)]
    fn skip(&mut self, text: &str) -> bool {
        self.0.strip_prefix(text).map(|rest| self.0 = rest).is_some()
    }
}
