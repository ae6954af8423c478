using System;
using System.Linq;
using System.Reflection;
using GhostReplay;
using Godot;

// How wrappers behave, whatever their class.
public partial class Tests
{
    private const BindingFlags Own = BindingFlags.Public | BindingFlags.Instance | BindingFlags.Static | BindingFlags.DeclaredOnly;

    private void TestEveryMemberOfEveryWrapperReachesItsObject()
    {
        var types = typeof(SReplay).Assembly.GetExportedTypes().Where(it => it.Namespace == "GhostReplay" && !it.IsNested && it.IsSealed).ToArray();
        Check(types.Length > 10);
        foreach (Type type in types)
        {
            object wrapper = type.IsAbstract ? null : Activator.CreateInstance(type);
            var instance = (GodotObject)type.GetProperty("Base").GetValue(wrapper);
            var properties = instance.GetPropertyList().Select(it => it["name"].AsString()).ToHashSet();
            foreach (var field in type.GetNestedType("Names", BindingFlags.NonPublic)?.GetFields() ?? [])
            {
                var name = (StringName)field.GetValue(null);
                Check(properties.Contains(name) || instance.HasMethod(name), $"{type.Name} has no {name}");
            }
            foreach (var property in type.GetProperties(Own).Where(it => it.CanWrite && it.PropertyType.IsValueType))
            {
                object value = property.GetValue(wrapper);
                property.SetValue(wrapper, value);
                CheckEqual(property.GetValue(wrapper).ToString(), value.ToString(), $"{type.Name}.{property.Name}");
            }
            foreach (var signal in type.GetEvents(Own))
            {
                var name = (StringName)type.GetNestedType("SignalName").GetField(signal.Name).GetValue(null);
                int count = instance.GetSignalList().Single(it => it["name"].AsStringName() == name)["args"].AsGodotArray().Count;
                CheckEqual(signal.EventHandlerType.GetMethod("Invoke").GetParameters().Length, count, $"{type.Name}.{signal.Name}");
            }
            if (wrapper != null && instance is Node)
            {
                instance.Free();
            }
        }
    }

    private void TestSReplayHasTheSignaturesOfInput()
    {
        string Signature(MethodInfo method) =>
            $"{method.ReturnType} ({string.Join(", ", method.GetParameters().Select(it => $"{it.ParameterType} {it.Name} = {it.DefaultValue}"))})";

        var current = typeof(Input).GetMethods(Own).Where(it => it.GetCustomAttribute<System.ComponentModel.EditorBrowsableAttribute>() == null);
        foreach (var ofInput in current.Where(it => it.Name != "get_Singleton" && !it.Name.EndsWith("_JoyConnectionChanged")))
        {
            var ours = typeof(SReplay).GetMethod(ofInput.Name, Own);
            CheckEqual(ours == null ? "none" : Signature(ours), Signature(ofInput), ofInput.Name);
        }
        CheckEqual(SReplay.MouseModeEnum.Captured, Input.MouseModeEnum.Captured);
        CheckEqual(SReplay.CursorShape.Ibeam, Input.CursorShape.Ibeam);
    }

    private void TestAWrapperLeavesTheNodesScriptAlone()
    {
        ulong id = new GhostRace().Base.GetInstanceId();
        InstanceFromId(id).SetScript(GD.Load<Script>("res://LapCounter.cs"));
        var counter = (LapCounter)InstanceFromId(id);
        GhostRace.From(counter).LapCount = 3;
        CheckEqual(GhostRace.From(counter).LapCount, 3);
        CheckEqual(counter.GetScript().As<Script>().ResourcePath, "res://LapCounter.cs");
        counter.Free();
    }

    private void TestAHandlerGoesWithItsOwnerOrWhenRemoved()
    {
        var race = new GhostRace();
        int calls = 0;
        void Count() => calls++;
        var counter = new LapCounter();
        race.LapStarted += Count;
        counter.Watch(race);
        race.Base.EmitSignal(GhostRace.SignalName.LapStarted);

        GhostRace.From(race.Base).LapStarted -= Count;
        counter.Free();
        race.Base.EmitSignal(GhostRace.SignalName.LapStarted);
        CheckEqual((calls, LapCounter.LapsOfAll), (1, 1));
        race.LapStarted += Count;
        CheckEqual(race.Base.GetSignalConnectionList(GhostRace.SignalName.LapStarted).Count, 1);
        race.Base.Free();
    }

    private void TestScriptClassesAndStaticMethodsAreWrapped()
    {
        var (race, hud) = (new GhostRace(), new GhostHud());
        Check(hud.Race == null);
        hud.Race = race;
        Check(GhostHud.From(hud.Base).Race == race);
        Check(GhostHud.FormatTime(61.5).StartsWith("1:01.5"));
        CheckEqual(GhostRace.ListGhosts("user://none").Count, 0);
        hud.Base.Free();
        race.Base.Free();
    }

    private void TestAnObjectOfAnotherClassIsRefused()
    {
        Check(GhostRace.From(null) == null);
        try
        {
            GhostRace.From(this);
            Check(false, "it was wrapped");
        }
        catch (InvalidCastException exception)
        {
            Check(exception.Message.EndsWith("is not a GhostRace."));
        }
    }
}
