//! Naming a GPU, and passes on several at once.

use pm4::*;

#[test]
fn a_name_may_be_typed_in_many_ways() -> Result<()> {
    for name in ["mi300x", "MI300X", " MI-300 X ", "gfx942", "GFX942:sramecc+:xnack-"] {
        let gpu = Gpu::new(name)?;
        assert_eq!((gpu.target(), gpu.topology()), ("gfx942", Topology::new(8, 32, 304, 1)), "{name}");
        assert_eq!(
            gpu.notes().concat().contains("taken to be mi300x"),
            name.to_lowercase().starts_with("gfx")
        );
    }
    let error = Gpu::new("mi300z").unwrap_err();
    assert!(error.kind() == ErrorKind::UnknownName && error.to_string().contains("mi300x"), "{error}");
    Ok(())
}

#[test]
fn an_impossible_topology_is_refused() {
    let on_gfx942 = [
        "0,4,38,1",
        "9,36,342,1",
        "8,0,304,1",
        "8,30,304,1",
        "8,4,38,1",
        "8,32,0,1",
        "8,32,304,0",
        "8,32,304,3",
        "1,4,304,1",
        "1,4294967295,4294967295,2",
    ];
    let cases = on_gfx942
        .map(|topology| ("gfx942", topology))
        .into_iter()
        .chain([("gfx90a", "2,16,208,1"), ("gfx1100", "1,6,95,2")]);
    for (target, topology) in cases {
        let error = Gpu::with_topology(target, topology.parse().unwrap()).unwrap_err();
        assert!(
            error.kind() == ErrorKind::InvalidArgument && error.to_string().contains(topology),
            "{error}"
        );
    }
}

#[test]
fn the_caller_may_give_register_bases() -> Result<()> {
    // Linux's gc_12_0_0_offset.h has GRBM_GFX_INDEX at 0x2200 in segment 1.
    let gpu = Gpu::new("gfx1200")?.with_bases(Ip::Gc, &[0x1260, 0xA100, 0x1C000, 0x240_2C00])?;
    assert_eq!(gpu.register("grbm_gfx_index")?.address(), 0xC300);
    let mut stop = CmdBuffer::new();
    Pass::new(&gpu, &[Event::new("GRBM", 0)?])?.append(&mut stop, Phase::Stop, GpuAddr::new(0))?;
    assert_eq!(stop.dwords()[..3], [0xC001_7900, 0x300, 0xE000_0000]);
    let short = Gpu::new("gfx1200")?.with_bases(Ip::Gc, &[0x1260])?;
    assert!(Pass::new(&short, &[Event::new("GRBM", 0)?]).unwrap_err().to_string().contains("segment 1"));
    Ok(())
}

#[test]
fn threads_with_different_gpus_do_not_affect_each_other() {
    let build = |product: Product| {
        let mut buf = CmdBuffer::new();
        let profile = Profile::new(&Gpu::new(product.name()).unwrap(), ["SQ:4", "GRBM:2"]).unwrap();
        profile.passes()[0].append(&mut buf, Phase::Read, GpuAddr::new(0x1000)).unwrap();
        buf.dwords().to_vec()
    };
    let threads: Vec<_> =
        Product::all().map(|product| (product, std::thread::spawn(move || build(product)))).collect();
    for (product, thread) in threads.into_iter().rev() {
        assert_eq!(thread.join().unwrap(), build(product), "{product:?}");
    }
}

#[test]
fn bind_refuses_before_it_writes() -> Result<()> {
    let pass = Pass::new(&Gpu::new("mi210")?, &[Event::new("SQ", 4)?])?;
    let whole = pass.command_bytes() / 4;
    let cases = [
        (whole - 1, 0x1000, 0x9000),
        (whole, 0x1002, 0x9000),
        (whole, 0x1000, 0x9004),
        (whole, 0x1000, 0x1100),
        (whole, 0x1000, u64::MAX - 7),
    ];
    for (dwords, commands_at, results_at) in cases {
        let mut commands = vec![7; dwords];
        assert!(pass.bind(&mut commands, GpuAddr::new(commands_at), GpuAddr::new(results_at)).is_err());
        assert!(commands.iter().all(|&dword| dword == 7));
    }
    Ok(())
}
