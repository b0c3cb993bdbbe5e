// Opcodes, grouped by description.

#include "importer.h"

namespace {

const std::pair<MCID::Flag, const char *> FlagNames[] = {
    {MCID::Terminator, "terminator"}, {MCID::Branch, "branch"}, {MCID::IndirectBranch, "indirect_branch"},
    {MCID::Barrier, "barrier"}, {MCID::Return, "return"}, {MCID::Call, "call"}, {MCID::Variadic, "variadic"},
    {MCID::VariadicOpsAreDefs, "variadic_defs"},
#if LLVM_VERSION_MAJOR >= 15
    {MCID::Meta, "meta"},
#endif
    {MCID::Pseudo, "pseudo"},
    {MCID::PreISelOpcode, "generic"}, {MCID::MayLoad, "may_load"}, {MCID::MayStore, "may_store"},
    {MCID::UnmodeledSideEffects, "side_effects"}, {MCID::MayRaiseFPException, "may_raise_fp"},
    {MCID::Commutable, "commutable"}, {MCID::Rematerializable, "rematerializable"}, {MCID::CheapAsAMove, "cheap"},
    {MCID::MoveImm, "move_imm"}, {MCID::MoveReg, "move_reg"}, {MCID::NotDuplicable, "not_duplicable"},
    {MCID::Convergent, "convergent"}, {MCID::Predicable, "predicable"}, {MCID::Compare, "compare"},
    {MCID::Select, "select"}, {MCID::ConvertibleTo3Addr, "convertible"}, {MCID::EHScopeReturn, "eh_scope_return"},
    {MCID::DelaySlot, "delay_slot"}, {MCID::Trap, "trap"}, {MCID::HasOptionalDef, "optional_def"}};

// The meaning of the bits in TSFlags is private to a back end and changes between versions. So a set's bit is
// found by example: it is the lowest that all the members have and none of the others has.
struct SetByExample {
  const char *name;
  Words members, others;
};

const std::map<Triple::ArchType, std::vector<SetByExample>> Sets = {
    {Triple::amdgcn,
     {{"salu", {"S_MOV_B32", "S_ADD_U32", "S_NOP"}, {"V_MOV_B32_e32"}},
      {"valu", {"V_MOV_B32_e32", "V_ADD_F32_e64", "V_CMP_EQ_U32_e32"}, {"S_MOV_B32"}},
      {"sop1", {"S_MOV_B32"}, {"S_ADD_U32"}},
      {"sop2", {"S_ADD_U32"}, {"S_MOV_B32"}},
      {"sopc", {"S_CMP_EQ_U32"}, {"S_MOV_B32"}},
      {"sopk", {"S_MOVK_I32"}, {"S_MOV_B32"}},
      {"sopp", {"S_NOP"}, {"S_MOV_B32"}},
      {"vop1", {"V_MOV_B32_e32"}, {"V_AND_B32_e32"}},
      {"vop2", {"V_AND_B32_e32"}, {"V_MOV_B32_e32"}},
      {"vopc", {"V_CMP_EQ_U32_e32"}, {"V_MOV_B32_e32"}},
      {"vop3", {"V_AND_B32_e64"}, {"V_AND_B32_e32"}},
      {"vop3p", {"V_PK_ADD_U16"}, {"V_AND_B32_e64"}},
      {"sdwa", {"V_AND_B32_sdwa"}, {"V_AND_B32_e32"}},
      {"dpp", {"V_AND_B32_dpp"}, {"V_AND_B32_e32"}},
      {"mubuf", {"BUFFER_LOAD_DWORD_OFFEN"}, {"TBUFFER_LOAD_FORMAT_X_OFFEN"}},
      {"mtbuf", {"TBUFFER_LOAD_FORMAT_X_OFFEN"}, {"BUFFER_LOAD_DWORD_OFFEN"}},
      {"smem", {"S_LOAD_DWORD_IMM"}, {"S_MOV_B32"}},
      {"flat", {"FLAT_LOAD_DWORD", "GLOBAL_STORE_DWORD"}, {"BUFFER_LOAD_DWORD_OFFEN"}},
      {"ds", {"DS_READ_B32"}, {"S_LOAD_DWORD_IMM"}}}},
    {Triple::hexagon,
     {{"predicated", {"A2_paddt", "J2_jumpf", "S2_pstorerit_io", "L2_ploadrif_io"}, {"A2_add", "J2_jump", "S2_storeri_io"}},
      {"predicated_false", {"A2_paddf", "J2_jumpf"}, {"A2_paddt", "J2_jumpt"}},
      {"predicated_new", {"A2_paddtnew", "J2_jumptnew"}, {"A2_paddt", "J2_jumpt"}},
      {"new_value", {"S2_storerinew_io", "J4_cmpeq_t_jumpnv_t"}, {"S2_storeri_io", "J2_jumpt"}},
      {"solo", {"Y2_isync", "J2_pause", "Y2_syncht"}, {"A2_add", "J2_jump", "L2_loadri_io"}},
      {"extendable", {"A2_addi", "J2_jump", "L2_loadri_io", "S2_storeri_io"}, {"A2_add", "L2_loadri_pi"}}}}};

std::vector<std::pair<uint64_t, std::string>> setBits(const Machine &m) {
  std::vector<std::pair<uint64_t, std::string>> result;
  auto sets = Sets.find(m.triple.getArch());
  if (sets == Sets.end())
    return result;
  for (const SetByExample &set : sets->second) {
    auto flags = [&](const std::string &name, uint64_t absent) {
      return m.opcodes.count(name) ? m.instrs->get(m.opcodes.at(name)).TSFlags : absent;
    };
    uint64_t bits = ~uint64_t(0);
    for (const std::string &name : set.members)
      bits &= flags(name, 0);
    for (const std::string &name : set.others)
      bits &= ~flags(name, ~uint64_t(0));
    if (!bits)
      errs() << "importer: warning: the examples of the set `" << set.name << "` do not fit this LLVM\n";
    result.push_back({bits & -bits, set.name});
  }
  return result;
}

std::string operand(const Machine &m, const MCInstrDesc &desc, unsigned index) {
  const MCOperandInfo &info = operandInfo(desc, index);
  std::string text = "any";
  if (info.OperandType == MCOI::OPERAND_REGISTER || info.isGenericType())
    text = "reg";
  else if (info.OperandType == MCOI::OPERAND_IMMEDIATE || info.isGenericImm())
    text = "imm";
  else if (info.OperandType == MCOI::OPERAND_MEMORY)
    text = "mem";
  else if (info.OperandType == MCOI::OPERAND_PCREL)
    text = "pcrel";
  if (const TargetRegisterClass *rc = m.operandClass(desc, index))
    text = (text == "reg" ? "" : text + ":") + m.className(rc);
  if (int tie = desc.getOperandConstraint(index, MCOI::TIED_TO); tie >= 0)
    text += "=" + std::to_string(tie);
  return desc.getOperandConstraint(index, MCOI::EARLY_CLOBBER) >= 0 ? text + "!" : text;
}

std::string field(const char *name, const Words &words) {
  return words.empty() ? "" : std::string(name) + ": " + quote(join(words, " ")) + ", ";
}

} // namespace

void writeOpcodes(Machine &m, raw_ostream &out) {
  auto bits = setBits(m);
  Words order;
  std::map<std::string, Words> groups;
  for (unsigned opcode = 0; opcode < m.instrs->getNumOpcodes(); ++opcode) {
    if (!m.appearsInMir(opcode))
      continue;
    const MCInstrDesc &desc = m.instrs->get(opcode);
    Words flags, sets, outs, ins, writes, reads;
    for (auto [flag, name] : FlagNames)
      if (desc.Flags >> flag & 1)
        flags.push_back(name);
#if LLVM_VERSION_MAJOR < 15
    if (m.probe->CreateMachineInstr(desc, DebugLoc())->isMetaInstruction())
      flags.push_back("meta");
#endif
    for (auto &[bit, name] : bits)
      if (desc.TSFlags & bit)
        sets.push_back(name);
    for (unsigned index = 0; index < desc.getNumOperands(); ++index)
      (index < desc.getNumDefs() ? outs : ins).push_back(operand(m, desc, index));
#if LLVM_VERSION_MAJOR >= 16
    ArrayRef<MCPhysReg> defs = desc.implicit_defs(), uses = desc.implicit_uses();
#else
    ArrayRef<MCPhysReg> defs(desc.getImplicitDefs(), desc.getNumImplicitDefs()),
        uses(desc.getImplicitUses(), desc.getNumImplicitUses());
#endif
    for (MCPhysReg reg : defs)
      writes.push_back(m.registerName(reg));
    for (MCPhysReg reg : uses)
      reads.push_back(m.registerName(reg));
    std::string description = field("outs", outs) + field("ins", ins) + field("writes", writes) +
                              field("reads", reads) + field("flags", flags) + field("sets", sets);
    if (!groups.count(description))
      order.push_back(description);
    groups[description].push_back(m.opcodeName(opcode));
  }
  out << "opcodes: [\n";
  for (const std::string &description : order)
    out << "  (" << description << "names: " << quote(join(groups[description], " ")) << "),\n";
  out << "],\n";
}
