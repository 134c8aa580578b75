/// Declares an enum whose variants the other hosts know by name.
macro_rules! named {
    ($(#[$doc:meta])* pub enum $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            /// Every variant, with its name in the other hosts.
            pub const ALL: &[(Self, &str)] = &[$((Self::$variant, $text)),*];

            /// Its name in [`ALL`](Self::ALL).
            pub fn as_str(self) -> &'static str {
                Self::ALL[self as usize].1
            }
        }
    };
}

pub(crate) use named;
