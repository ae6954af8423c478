using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using Godot;

// Runs each method named Test*, and prints the lines that tests/harness/runner.gd prints.
public partial class Tests : Node
{
    public override async void _Ready()
    {
        foreach (var test in GetType().GetMethods(BindingFlags.Instance | BindingFlags.NonPublic).Where(it => it.Name.StartsWith("Test")))
        {
            GD.Print("[test] start ", test.Name);
            try
            {
                await (test.Invoke(this, null) as Task ?? Task.CompletedTask);
            }
            catch (Exception exception)
            {
                Check(false, exception.ToString().ReplaceLineEndings(" "));
            }
            foreach (Node child in GetChildren())
            {
                child.QueueFree();
            }
            await Ticks(2);
            GD.Print("[test] end");
        }
        GD.Print("[test] done");
        GetTree().Quit();
    }

    private static void Check(bool ok, [CallerArgumentExpression(nameof(ok))] string what = "")
    {
        if (!ok)
        {
            GD.Print("[test] fail ", what);
        }
    }

    private static void CheckEqual<T>(T actual, T expected, [CallerArgumentExpression(nameof(actual))] string what = "") =>
        Check(EqualityComparer<T>.Default.Equals(actual, expected), $"{what}: got {actual}, expected {expected}");

    private async Task Ticks(int count)
    {
        for (int tick = 0; tick < count; tick++)
        {
            await ToSignal(GetTree(), SceneTree.SignalName.PhysicsFrame);
        }
    }
}
