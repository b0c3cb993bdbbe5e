//! Writes the YAML around a function's body.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::{Printer, Usage};
use crate::mir::setting::Setting;
use crate::mir::written::{CALL_LISTS, KEYS};
use crate::mir::yaml::{Flow, WRAP_COLUMN, print_entry, print_key, print_scalar};
use crate::mir::{Property, Slot, VReg, VRegInfo};

impl Printer<'_> {
    /// Writes the keys that the file had or that have a value now, in `llc`'s order.
    pub(super) fn header(&mut self) {
        let settings = &self.function.settings;
        let mut by_place = [None; KEYS.len()];
        for setting in settings {
            setting.place().into_iter().for_each(|place| by_place[place] = Some(&**setting));
        }
        for (key, setting) in KEYS.into_iter().zip(by_place) {
            match (key, setting) {
                ("body", _) => {}
                ("name", _) => {
                    print_key(&mut self.out, key);
                    print_scalar(&mut self.out, &self.function.name);
                    self.push("\n");
                }
                ("registers", _) => self.registers(),
                ("fixedStack" | "stack", _) => self.stack_objects(key),
                ("debugValueSubstitutions", _) => self.substitutions(key),
                ("jumpTable", _) => self.jump_tables(setting.map(Setting::value)),
                _ if CALL_LISTS.contains(&key) => self.call_entries(key),
                (_, Some(setting)) if self.dialect.percent => {
                    let value = self.with_own_sigils(setting.value());
                    print_entry(&mut self.out, 0, key, &value);
                }
                (_, Some(setting)) => setting.print(&mut self.out),
                (_, None) => {}
            }
        }
        settings.iter().filter(|it| it.place().is_none()).for_each(|unknown| unknown.print(&mut self.out));
    }

    /// Lists what the file listed, and every other register that is new or that the body cannot describe.
    fn registers(&mut self) {
        let function = self.function;
        let written = &function.written;
        written.registers.iter().for_each(|reg| self.usage[reg.index()] |= Usage::LISTED);
        if self.usage.iter().any(|usage| !usage.intersects(Usage::LISTED | Usage::ASSIGNED)) {
            self.survey_operands();
        }
        // A register that has left the code matters only if `liveins:` or another register may name it.
        let may_be_named = function.property("liveins.0").is_some()
            || function.vregs().any(|reg| function.vreg(reg).preferred.is_some());
        let needs_entry = |reg: &VReg| {
            let (info, usage) = (function.vreg(*reg), self.usage[reg.index()]);
            let only_the_list_can_say =
                !usage.contains(Usage::MENTIONED) || info.preferred.is_some() || !info.flags.is_empty();
            !usage.contains(Usage::LISTED)
                && (usage.contains(Usage::MENTIONED) || may_be_named)
                && info.name.is_none()
                && *info != VRegInfo::default()
                && (reg.index() >= written.vreg_count || only_the_list_can_say)
        };
        let added: Vec<_> = function.vregs().filter(needs_entry).collect();
        let all = written.registers.iter().chain(&added).filter(|&&reg| function.vreg(reg).name.is_none());
        self.list_key("registers", all.clone().next().is_none());
        for &reg in all {
            self.usage[reg.index()] |= Usage::LISTED;
            self.listed_register(reg);
        }
    }

    fn listed_register(&mut self, reg: VReg) {
        let function = self.function;
        let info = function.vreg(reg);
        let mut flow = Flow::item(&mut self.out);
        self.push("id: ");
        self.number(reg.0);
        self.push(", class: ");
        self.class(reg);
        let column = flow.skip(&self.out);
        const PREFERS_NONE: &str = ", preferred-register: '', ";
        if function.written.lists_preferred
            && function.written.lists_flags
            && info.preferred.is_none()
            && info.flags.is_empty()
            && column + PREFERS_NONE.len() <= WRAP_COLUMN
        {
            self.push(PREFERS_NONE);
            return self.push("flags: [  ] }\n");
        }
        if info.preferred.is_some() || function.written.lists_preferred {
            flow.key(&mut self.out, "preferred-register");
            match info.preferred.map(|name| function.texts.get(name)) {
                Some(name) if self.dialect.percent => print_scalar(&mut self.out, &name.replace('$', "%")),
                Some(name) => print_scalar(&mut self.out, name),
                None => self.push("''"),
            }
        }
        if !info.flags.is_empty() {
            let flags = info.flags.iter().map(|&flag| scalar(function.texts.get(flag)));
            flow.entry(&mut self.out, "flags", &Property::List(flags.collect()));
        } else if function.written.lists_flags {
            flow.key(&mut self.out, "flags");
            self.push("[  ]");
        }
        self.push(" }\n");
    }

    fn stack_objects(&mut self, key: &str) {
        let function = self.function;
        let read: BTreeSet<&Slot> = function.written.slots.iter().collect();
        let slots =
            function.written.slots.iter().chain(function.stack.keys().filter(|slot| !read.contains(slot)));
        let slots = slots.filter(|slot| slot.fixed == (key == "fixedStack"));
        let objects: Vec<_> = slots.filter_map(|slot| function.stack.get_key_value(slot)).collect();
        self.list_key(key, objects.is_empty());
        for (slot, object) in objects {
            let mut flow = Flow::item(&mut self.out);
            flow.key(&mut self.out, "id");
            self.number(slot.id);
            if let Property::Map(fields) = &*self.with_own_sigils(&object.fields) {
                fields.iter().for_each(|(key, value)| flow.entry(&mut self.out, key, value));
            }
            self.push(" }\n");
        }
    }

    fn substitutions(&mut self, key: &str) {
        self.list_key(key, self.function.substitutions.is_empty());
        for it in &self.function.substitutions {
            let mut flow = Flow::item(&mut self.out);
            let values = [it.from.0, it.from.1, it.to.0, it.to.1, it.subreg];
            let count = values.len() - usize::from(self.function.written.omits_subreg && it.subreg == 0);
            for (key, value) in
                ["srcinst", "srcop", "dstinst", "dstop", "subreg"].into_iter().zip(values).take(count)
            {
                flow.key(&mut self.out, key);
                self.number(value);
            }
            self.push(" }\n");
        }
    }

    /// A table that is no longer used may still hold blocks that are gone. They are left out.
    fn jump_tables(&mut self, property: Option<&Property>) {
        let function = self.function;
        if function.jump_tables.is_empty() {
            return property.into_iter().for_each(|value| print_entry(&mut self.out, 0, "jumpTable", value));
        }
        let entries = function.jump_tables.iter().map(|table| {
            let blocks = table.blocks.iter().filter(|&&block| function.has_block(block));
            let blocks = Property::List(blocks.map(|block| scalar(format!("%bb.{}", block.0))).collect());
            Property::Map(vec![("id".into(), scalar(table.id)), ("blocks".into(), blocks)])
        });
        let mut all = match property {
            Some(Property::Map(others)) => others.clone(),
            _ => vec![("kind".into(), scalar("block-address"))],
        };
        all.push(("entries".into(), Property::List(entries.collect())));
        print_entry(&mut self.out, 0, "jumpTable", &Property::Map(all));
    }

    /// `llc` reads `bb` as a position in the layout, whatever the number of the block.
    fn call_entries(&mut self, list: &str) {
        let function = self.function;
        let mut items = Vec::new();
        for (position, block) in function.blocks().enumerate().take_while(|_| self.has_entries) {
            for (offset, id) in function.all_instrs(block).enumerate() {
                for (_, entry) in
                    function.instr(id).extras.iter().flat_map(|it| &it.entries).filter(|it| it.0 == list)
                {
                    let mut fields = vec![("bb".into(), scalar(position)), ("offset".into(), scalar(offset))];
                    if let Property::Map(rest) = entry {
                        fields.extend_from_slice(rest);
                    }
                    items.push(Property::Map(fields));
                }
            }
        }
        match items.is_empty() {
            true => self.list_key(list, true),
            false => print_entry(&mut self.out, 0, list, &Property::List(items)),
        }
    }

    /// Starts a list. An empty one is written only if the file had the key.
    fn list_key(&mut self, key: &str, is_empty: bool) {
        if !is_empty {
            self.out.extend([key, ":\n"]);
        } else if self.function.written.keys.contains(&key) {
            print_key(&mut self.out, key);
            self.push("[]\n");
        }
    }

    fn with_own_sigils<'p>(&self, property: &'p Property) -> Cow<'p, Property> {
        let mut property = Cow::Borrowed(property);
        if self.dialect.percent {
            property.to_mut().each_scalar(&mut |text| {
                if text.starts_with('$') {
                    text.replace_range(..1, "%");
                }
            });
        }
        property
    }
}

fn scalar(value: impl ToString) -> Property {
    Property::Scalar(value.to_string())
}
