//! Which addresses may be dialled. Endpoints' URLs come from strangers, and the sender sits inside a network.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::LazyLock;

use ipnet::IpNet;
use url::{Host, Url};

const MAX_URL_BYTES: usize = 2048;

/// What IANA's special-purpose registries mark as not globally reachable, multicast, the IPv6
/// tunnels that wrap any IPv4 address, and Azure's host agent, which has a public one.
static RESERVED: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let ranges = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 169.254.0.0/16 172.16.0.0/12 \
                  192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 \
                  203.0.113.0/24 224.0.0.0/3 ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16 3fff::/20";
    ranges.split_whitespace().map(|range| range.parse().expect("a range")).collect()
});

/// Public addresses over HTTPS are always allowed. What this adds may also use plain HTTP.
#[derive(Clone, Debug, Default)]
pub struct AddressPolicy {
    /// Admits this machine.
    pub allow_loopback: bool,
    /// Admits these ranges.
    pub allow_networks: Vec<IpNet>,
}

impl AddressPolicy {
    /// Reads a URL, and checks all that can be known without DNS. The error names the cure.
    pub fn check_url(&self, text: &str) -> Result<Url, String> {
        let url = Url::parse(lacre::unquote(text)).ok().filter(|url| url.as_str().len() <= MAX_URL_BYTES);
        let url = url.filter(|url| matches!(url.scheme(), "https" | "http"));
        let url = url.ok_or("it must be an absolute https:// URL of at most 2048 bytes.")?;
        let is_encrypted = url.scheme() == "https";
        // The parser has already turned spellings such as 0x7f.1 and 2130706433 into addresses.
        match url.host() {
            Some(Host::Ipv4(address)) => self.check_address(address.into(), is_encrypted)?,
            Some(Host::Ipv6(address)) => self.check_address(address.into(), is_encrypted)?,
            Some(Host::Domain(name)) if name.trim_end_matches('.').rsplit('.').next() == Some("localhost") => {
                self.check_address(Ipv4Addr::LOCALHOST.into(), is_encrypted)?;
            }
            _ if !is_encrypted && self.allow_networks.is_empty() => return Err(NEEDS_HTTPS.into()),
            _ => {}
        }
        Ok(url)
    }

    /// Checks an address that is about to be dialled.
    pub fn check_address(&self, address: IpAddr, is_encrypted: bool) -> Result<(), String> {
        let address = unwrapped(address);
        if (self.allow_loopback && address.is_loopback())
            || self.allow_networks.iter().any(|range| range.contains(&address))
        {
            Ok(())
        } else if address.is_loopback() {
            Err("the address is loopback, which only --allow-loopback admits.".into())
        } else if RESERVED.iter().any(|range| range.contains(&address)) {
            Err("the address is not public, so only --allow-network with its range admits it.".into())
        } else if is_encrypted {
            Ok(())
        } else {
            Err(NEEDS_HTTPS.into())
        }
    }
}

const NEEDS_HTTPS: &str = "it must be HTTPS. Plain HTTP is only for what --allow-loopback or --allow-network admits.";

/// The IPv4 address that a mapped or a NAT64 one stands for.
fn unwrapped(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(wrapper) if wrapper.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0] => {
            Ipv4Addr::from(wrapper.to_bits() as u32).into()
        }
        _ => address.to_canonical(),
    }
}
