use proptest::prelude::*;

use super::*;

const HEADER: &str = "collective,ranks,teams,min_bytes,max_bytes,form,max_blocks,note";
const EIGHT: Ranks = Ranks { ranks: 8, teams: 2, hosts: 1 };

fn table(text: impl AsRef<[u8]>) -> Table {
    Table::parse(text.as_ref()).unwrap()
}

fn rows(text: impl AsRef<[u8]>) -> Vec<String> {
    table(text).rows().map(Row::to_string).collect()
}

fn blocks(table: &Table, ranks: Ranks, kind: Collective, bytes: u64) -> u32 {
    table.rules(ranks).find(kind, bytes).max_blocks.map_or(0, NonZero::get)
}

#[test]
fn rccls_file_is_read_however_it_was_saved() {
    let clean = "# sizes,\"in bytes\nallreduce,0,1048576,tree,ll,4,1,8\nallgather,1024,-1,ring,simple,-1,-1,-1,1,0\n";
    let expected = [
        "all-reduce, 0 to 1048576 bytes, 8 ranks, 1 host: low-latency, at most 4 blocks",
        "all-gather, 1024 bytes or more over all ranks: not low-latency",
    ];
    let header = "collective_type,min_bytes,max_bytes,algorithm,protocol,channels,nNodes,nRanks,numPipeOps,regBuff";
    for text in [
        clean.to_owned(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n\r\n")),
        clean.replace('\n', ",,\r,,,\r"),
        clean.replace(',', " ,\t").to_uppercase(),
        clean.replace(',', "\t").replace("1048576", "1,048,576"),
        clean.replace(',', ";").replace("1048576", "1.048.576").replace(";4;", ";4,00;"),
        clean.replace("1,8\n", "1,8  # small, on one host\n").replace(",-1,", ",-1.0,"),
        clean.replace("allreduce,0", "\"All_Reduce\", \"0\"").replace("# sizes,\"in bytes", "\"# sizes, in bytes\",,,"),
        format!("sep=;\n{}", clean.replace(',', ";")),
        format!("Our cluster,,,\n{header}\n{clean}"),
    ] {
        assert_eq!(rows(&text), expected, "{text:?}");
    }
    let wide = || format!("\u{feff}{clean}").encode_utf16().collect::<Vec<_>>().into_iter();
    assert_eq!(rows(wide().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), expected);
    assert_eq!(rows(wide().flat_map(u16::to_be_bytes).collect::<Vec<_>>()), expected);
    assert_eq!(rows([b"# caf\xe9\n", clean.as_bytes()].concat()), expected);
}

#[test]
fn our_columns_come_in_any_order_and_files_may_be_joined() {
    let first = format!("{HEADER}\nreduce,8,any,0,64k,One Shot,default,\"run #2; a, b\"\n");
    let second = "\u{feff}Form,Max Blocks,Collective,Teams,Ranks,Min Bytes,Max Bytes\ndefault,2,gather,2,any,1 MiB,any";
    let expected = [
        "reduce, 0 to 65536 bytes, 8 ranks: one-shot",
        "gather, 1048576 bytes or more, 2 teams: the default form, at most 2 blocks",
    ];
    assert_eq!(rows(first + second), expected);
}

#[test]
fn damage_is_refused_with_its_line_and_cause() {
    let refused = |before: &str, line: &str, cause: &str| {
        let (number, found) = Table::parse(format!("{before}\r\n\r\n{line}\r\n").as_bytes()).unwrap_err();
        assert!(number == 3 && found.contains(cause), "{line}: line {number}: {found}");
    };
    for (line, cause) in [
        ("allreduce,0,1.05E+06,tree,ll,4,1,8", "maxbytes is \"1.05E+06\", which a spreadsheet may have rounded"),
        ("allreduce,0,64k,tree,ll,4,1,8", "maxbytes is \"64k\"; it must be a whole number of bytes"),
        ("allreduce,0,8.000,tree,ll,4,1,8", "maxbytes is \"8.000\""),
        ("allreduce,0,1,048,576,tree,ll,4,1,8", "algorithm is \"048\""),
        ("allreduce,9,8,tree,ll,4,1,8", "minbytes is 9, which is more than maxbytes, 8"),
        ("allreduce,0,8,tree,fast,4,1,8", "protocol is \"fast\""),
        ("allreduce,0,8,tree,ll,4,1", "nRanks is missing"),
        ("allreduce,0,8,tree,ll,4,1,8,#REF!", "numPipeOps is \"#REF!\""),
        ("allreduce,0,8,tree,ll,4,1,8,1,2", "regBuff is \"2\""),
        ("allreduce,0,8,tree,ll,4,1,8,1,0,7", "cell 11, \"7\", is in no column"),
        ("allreduse,0,8,tree,ll,4,1,8", "colltype is \"allreduse\""),
        ("all-reduce,8,1,0,8,two-shot,4", "the header is missing"),
        ("collective,ranks,teams,min_bytes,max_bytes,form", "lacks the column max_blocks"),
        ("collective,ranks,teams,min_bytes,max_bytes,form,max_blocks,type", "\"type\" is not a column"),
        ("collective,ranks,teams,min_bytes,max_bytes,form,max_blocks,ranks", "\"ranks\" is there twice"),
    ] {
        refused("# RCCL's", line, cause);
    }
    for (line, cause) in [
        ("reduce,8,1,0,1024", "form is missing"),
        ("reduce,8,1,0,1024,ring,4", "form is \"ring\""),
        ("reduce,8,1,0,1024,two-shot,0", "max_blocks is \"0\""),
        ("reduce,8,3,0,1024,two-shot,4", "8 ranks cannot make 3 teams"),
        ("reduce,8,1,-5,1024,two-shot,4", "min_bytes is \"-5\""),
    ] {
        refused(HEADER, line, cause);
    }
    assert!(Table::parse(b"PK\x03\x04\0\0").unwrap_err().1.contains("not text"));
}

#[test]
fn a_row_is_only_for_its_own_ranks_teams_and_hosts() {
    let table = table(format!(
        "reduce,0,-1,ring,-1,1,-1,-1,-1,1\nreduce,0,-1,ring,-1,1,-1,-1,2\nreduce,0,-1,ring,-1,2,2,8,1,0\n\
         {HEADER}\nreduce,8,2,0,any,default,4"
    ));
    let others = [Ranks { hosts: 2, ..EIGHT }, EIGHT, Ranks { ranks: 4, ..EIGHT }, Ranks { teams: 1, ..EIGHT }];
    assert_eq!(others.map(|ranks| blocks(&table, ranks, Collective::REDUCE, 64)), [2, 4, 0, 0]);
    assert_eq!(blocks(&table, EIGHT, Collective::GATHER, 64), 0);
}

#[test]
fn a_table_that_is_written_again_keeps_its_other_rows_notes_and_comments() {
    let kept = "# by hand\nreduce,any,any,0,any,default,2,\"a, \"\"b\"\"\"\nreduce,4,1,0,9,two-shot,default,\n";
    let (mut table, mut text) = (table(format!("{HEADER}\nreduce,8,1,0,9,one-shot,1\n{kept}")), Vec::new());
    table.replace(vec![Row::new(Collective::REDUCE, [8, 1], 0..=5, Rule::default(), "new".into())]);
    table.write(&mut text).unwrap();
    assert_eq!(String::from_utf8(text).unwrap(), format!("{HEADER}\nreduce,8,1,0,5,default,default,new\n{kept}"));
}

proptest! {
    #![proptest_config(crate::base::seeded(32))]

    #[test]
    fn the_first_row_for_the_whole_buffer_counts(spans in prop::collection::vec((0..99_u64, 0..40_u64), 0..6)) {
        for (name, kind, pieces) in [("reduce", Collective::REDUCE, 1), ("allgather", Collective::ALL_GATHER, 8)] {
            let row = |(n, (min, more)): (u32, &(u64, u64))| format!("{name},{min},{},ring,ll,{n},-1,-1\n", min + more);
            let table = table((1..).zip(&spans).map(row).collect::<String>());
            for bytes in 0..140 {
                let first = spans.iter().position(|&(min, more)| (min..=min + more).contains(&(bytes * pieces)));
                prop_assert_eq!(blocks(&table, EIGHT, kind, bytes), first.map_or(0, |index| index as u32 + 1));
            }
        }
    }
}
